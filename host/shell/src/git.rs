//! Which of git's commands change the working tree, and where.

use crate::Arg;
use crate::call::{Call, known};
use crate::options::Options;
use crate::programs::is_in;

const READS: &str = "annotate blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-index \
    diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree merge-base name-rev range-diff rev-list rev-parse \
    shortlog show show-branch show-ref status var verify-commit version whatchanged";
const CHANGES_ONLY_THE_REPOSITORY: &str = "add branch commit commit-tree config fetch gc hash-object maintenance notes \
    prune push reflog remote repack stage symbolic-ref tag update-ref write-tree";
const CHANGES_ANY_FILE: &str = "am apply bisect checkout-index cherry-pick filter-branch filter-repo merge mergetool pull \
    read-tree rebase revert sparse-checkout submodule";

impl Call<'_> {
    pub fn git(&mut self, args: &[Arg]) {
        let global = Options::leading(args, "-C -c --git-dir --work-tree --namespace");
        for folder in global.values("-C").iter() {
            self.enter(folder);
        }
        if global.has("--work-tree")
            || self
                .environment
                .iter()
                .any(|(name, _)| name == "GIT_WORK_TREE")
        {
            self.state.folder = None;
        }
        for setting in global.values("-c") {
            if setting.is_none_or(|setting| setting.to_lowercase().starts_with("alias.")) {
                return self.give_up("is given an alias, which may stand for any command");
            }
            self.does_other_work();
        }
        let (verb, args) = (global.word(0), global.after(1));
        self.name = format!("git {verb}");
        let options = Options::of(args, "");
        if options.has("--help") {
            return;
        }
        // Only these two are sure to change what they name.
        if !matches!(verb, "rm" | "mv") || options.has("--cached") {
            return self.perhaps(|call| call.git_verb(verb, args, &global));
        }
        self.git_verb(verb, args, &global);
    }

    fn git_verb(&mut self, verb: &str, args: &[Arg], global: &Options) {
        let of = |valued| Options::of(args, valued);
        let options = of("");
        let lists = options.operands.is_empty()
            && !options.has("-m -M -d -D -u --unset --unset-upstream --edit -e")
            || options.has("-l --list");
        match (verb, options.word(0)) {
            ("", _) if !global.operands.is_empty() => {
                self.give_up("is given a command that is only known as it runs")
            }
            ("", _) => {}
            _ if is_in(READS, verb) => self.write_each(&of("--output").values("--output")),
            ("branch" | "tag" | "remote" | "reflog" | "config", _)
                if lists || options.has("--get --get-all --contains") => {}
            ("stash", "list" | "show")
            | ("worktree", "list")
            | ("submodule", "status" | "summary")
            | ("bisect", "log") => {}
            ("apply", _)
                if options.has("--check --stat --numstat --summary") && !options.has("--apply") => {
            }
            ("clean" | "rm" | "mv", _) if options.has("-n --dry-run") => {}
            ("config", _) if options.has("-f --file") => {
                self.write_each(&of("-f --file").values("-f --file"))
            }
            ("init", _) => self.pass(args),
            _ if is_in(CHANGES_ONLY_THE_REPOSITORY, verb) => self.does_other_work(),
            ("stash", "drop" | "clear" | "create" | "store")
            | ("worktree", "prune" | "lock" | "unlock") => self.does_other_work(),
            ("reset", _) if !options.has("--hard --merge --keep") && !args.contains(&None) => {
                self.does_other_work()
            }
            ("restore", _) if options.has("-S --staged") && !options.has("-W --worktree") => {
                self.does_other_work()
            }
            ("restore" | "checkout" | "rm" | "stash", _) if options.has("--pathspec-from-file") => {
                self.changes_any_file()
            }
            ("restore", _) => self.pathspecs(&of("-s --source").operands, Self::write_tree),
            ("rm", _) => self.pathspecs(&options.operands, Self::remove),
            ("mv", _) => self.copy(&options),
            ("checkout" | "switch", _) => {
                self.checkout(verb, &of("-b -B -c -C --orphan --create --force-create"))
            }
            ("clean", _) => {
                let options = of("-e --exclude");
                let places = if options.operands.is_empty() {
                    vec![known(".")]
                } else {
                    options.operands.clone()
                };
                self.pathspecs(
                    &places,
                    if options.has("-x -X") {
                        Self::remove
                    } else {
                        Self::write_tree
                    },
                );
            }
            ("stash", _) => match of("-m --message") {
                options if options.word(0) == "push" && options.operands.len() > 1 => {
                    self.pathspecs(options.after(1), Self::write_tree)
                }
                options if options.before_dashes == Some(0) && !options.operands.is_empty() => {
                    self.pathspecs(&options.operands, Self::write_tree)
                }
                _ => self.changes_any_file(),
            },
            ("worktree", "add") => of("-b -B --reason")
                .after(1)
                .iter()
                .take(1)
                .for_each(|folder| self.write_tree(folder)),
            ("worktree", "remove" | "move") => options
                .after(1)
                .iter()
                .for_each(|folder| self.remove(folder)),
            ("clone", _) => {
                let options =
                    of("-b -o -c -j --branch --depth --origin --filter --reference --config");
                let named = options
                    .word(0)
                    .trim_end_matches('/')
                    .trim_end_matches(".git")
                    .rsplit(['/', ':'])
                    .next()
                    .map(String::from);
                self.write_tree(
                    options
                        .operands
                        .get(1)
                        .unwrap_or(&named.filter(|name| !name.is_empty())),
                );
            }
            ("archive" | "format-patch", _) => {
                let outputs = "-o --output --output-directory";
                self.does_other_work();
                for output in of(outputs).values(outputs).iter() {
                    self.write_tree(output);
                }
            }
            _ if verb == "reset" || is_in(CHANGES_ANY_FILE, verb) => self.changes_any_file(),
            _ => self.pass(args),
        }
    }

    fn changes_any_file(&mut self) {
        self.give_up("can change any file of the working tree");
    }

    fn checkout(&mut self, verb: &str, options: &Options) {
        let is_there = |arg: &Arg| self.path(arg).is_some_and(|path| path.exists());
        let paths = match (options.before_dashes, &options.operands[..]) {
            _ if verb == "switch" || options.has("-b -B") => &[],
            (Some(count), _) => options.after(count),
            (None, [first, ..]) if is_there(first) => &options.operands[..],
            (None, _) => options.after(1),
        };
        let head = std::fs::read_to_string(self.shell.root.join(".git/HEAD")).unwrap_or_default();
        let is_here = |start: &str| {
            matches!(start, "HEAD" | "@")
                || head.trim_end().strip_prefix("ref: refs/heads/") == Some(start)
        };
        let stays = options
            .operands
            .iter()
            .all(|start| start.as_deref().is_some_and(is_here));
        if !paths.is_empty() {
            self.pathspecs(paths, Self::write_tree);
        } else if stays
            && !options.has("-f -p --force --patch --discard-changes")
            && !(verb == "switch" && options.has("--orphan"))
        {
            self.does_other_work();
        } else {
            self.changes_any_file();
        }
    }

    /// Git matches wildcards itself, across folders too, so all below the first of them may change.
    fn pathspecs(&mut self, specs: &[Arg], effect: fn(&mut Self, &Arg)) {
        if specs.is_empty() {
            self.changes_any_file();
        }
        for spec in specs {
            match spec
                .as_deref()
                .map(|text| (text, text.find(['*', '?', '[', '\\'])))
            {
                Some((text, _)) if text.starts_with(':') => self.changes_any_file(),
                Some((text, Some(wildcard)))
                    if self.path(spec).is_some_and(|path| !path.exists()) =>
                {
                    self.write_tree(&known(
                        text[..wildcard]
                            .rsplit_once('/')
                            .map_or(".", |(folder, _)| folder),
                    ));
                }
                _ => effect(self, spec),
            }
        }
    }
}
