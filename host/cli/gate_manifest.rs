//! `adlc gate-manifest`: the ledger of evidence, and that of findings.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, Workspace, bail, err, error, paths, text};
use adlc_lifecycle::access::{LEDGER, Reserved};
use adlc_lifecycle::findings::{self, Finding};
use adlc_lifecycle::ledger::{Entry, File, Segments, Verification, key, segments};
use adlc_lifecycle::proof::{Proof, page};
use adlc_lifecycle::{Access, Draft, Evidence, Ledger, Line, Store, packet};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::verdict::Verdict;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    /// The ledger's folder [default: .adlc]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
    /// Report in JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Append an entry, signed if ADLC_MANIFEST_KEY is set
    Record {
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        gate: String,
        /// The ticket that it is for [default: the active one]
        #[arg(long, value_name = "ID")]
        ticket: Option<String>,
        /// What was found
        #[arg(long, value_name = "JSON")]
        data: Option<String>,
        /// Files whose hashes go into the entry
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        files: Vec<String>,
    },
    /// Check every chain, and with a key every signature
    Verify {
        /// Excuse the lines before a chain's first signed one
        #[arg(long)]
        allow_legacy_unsigned: bool,
    },
    /// List the entries
    Show(Selection),
    /// Print the entries and the chain's state as Markdown, for a pull request
    Attest(Selection),
    /// Back a broken chain up, link it again, and log that
    RepairChain {
        /// Why it broke, for the record
        #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        reason: String,
        /// Sign the entries that are unsigned
        #[arg(long)]
        attest_unsigned: bool,
        /// Do it; without this, only say what would be done
        #[arg(long)]
        write: bool,
    },
    /// Write a new key for ADLC_MANIFEST_KEY, and print its fingerprint
    GenerateKey {
        /// A new file outside the repository
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Append to the ledger of findings
    Finding(Finding),
}

#[derive(clap::Args)]
struct Selection {
    /// Only this ticket's entries
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
}

pub fn access(line: &Line) -> Access {
    match line.verb {
        _ if let Some(access) = reserved(line) => access,
        Some("verify" | "show" | "attest") => Access::Reads,
        _ if line.may_write() => Access::Runs,
        _ => Access::Writes(LEDGER),
    }
}

/// The access of a line that records what no agent may.
pub fn reserved(line: &Line) -> Option<Access> {
    let words = line.words.iter().flatten();
    for word in words.skip_while(|word| *word != "record") {
        if word == Evidence::Acceptance.kind() {
            return Some(Access::Reserved(Reserved::Acceptance));
        }
        if word == Evidence::Review.kind() {
            return Some(Access::Reserved(Reserved::ReviewVerdict));
        }
    }
    None
}

pub fn run(args: Args) -> Result<Verdict> {
    let project = Workspace::here()?;
    if let Some(folder) = &args.dir
        && !folder.is_dir()
        && !matches!(args.verb, Verb::Record { .. })
    {
        bail!("there is no folder {}", folder.display());
    }
    let ledger = Ledger::in_folder(&project, args.dir);
    let report = |value: Value, words: String| ui::report(args.json, &value, words);
    match args.verb {
        Verb::Record {
            gate,
            ticket,
            data,
            files,
        } => {
            let data = data
                .map(|data| text::parse_json(&data).map_err(|error| error.within("--data")))
                .transpose()?;
            let files = files
                .iter()
                .map(|file| file.trim())
                .filter(|file| !file.is_empty());
            let files = files
                .map(|file| project.show_typed(Path::new(file)))
                .collect::<Result<_>>()?;
            let ticket = ticket.or(adlc_lifecycle::ticket::active_id(&project).unwrap_or_default());
            warn_of_slips(&project, &gate, ticket.as_deref());
            let entry = ledger.append(Draft {
                change: Evidence::change_for(&project, &gate),
                gate,
                ticket,
                data,
                files,
            })?;
            let unreadable = entry
                .get("files")
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, hash)| hash.is_null());
            for (file, _) in unreadable {
                ui::warn(format_args!("{file} cannot be read, so it has no hash"))
            }
            let signed = if entry.is_signed() {
                "signed"
            } else {
                "unsigned"
            };
            report(
                json!(entry),
                format!(
                    "Recorded `{}` as entry {}, {signed}",
                    entry.kind(),
                    entry.get("seq")
                ),
            );
        }
        Verb::Verify {
            allow_legacy_unsigned,
        } => {
            let verification = ledger.verify(allow_legacy_unsigned)?;
            report(json!(verification), verification.to_string());
            return Ok(Verdict::of_check(verification.broken.is_none()));
        }
        Verb::Show(selection) => show(&ledger.read()?, &selection, args.json),
        Verb::Attest(selection) => attest(&project, &ledger, &selection, args.json)?,
        Verb::RepairChain {
            reason,
            attest_unsigned,
            write,
        } => {
            let repair = ledger.repair(&reason, attest_unsigned, write)?;
            let words = repair.as_ref().map_or(
                "The ledger is valid, so there is nothing to repair".into(),
                |repair| {
                    let (verb, hint) = if write {
                        ("Linked", "")
                    } else {
                        ("Would link", "\nAdd --write to do it")
                    };
                    let dropped = text::count(repair.dropped_lines.len(), "malformed line");
                    format!(
                        "{verb} {} entries and leave out {dropped}; backup: {}{hint}",
                        repair.entries, repair.backup
                    )
                },
            );
            report(
                json!({"written": write && repair.is_some(), "repair": repair}),
                words,
            );
        }
        Verb::GenerateKey { output } => {
            let fingerprint = generate_key(&project, &output)?;
            let usage = format!(
                "export {}=\"$(cat {})\"",
                key::VARIABLE,
                text::quoted(&output.to_string_lossy())
            );
            let words =
                format!("Wrote a key with the fingerprint {fingerprint}\nTo use it: {usage}");
            report(json!({"path": output, "fingerprint": fingerprint}), words);
        }
        Verb::Finding(finding) => {
            findings::append(&project, &[finding])?;
            report(
                json!({"recorded": 1}),
                format!("Recorded the finding in {}", findings::FILE),
            );
        }
    }
    Ok(Verdict::Done)
}

/// Any kind and any ticket may be recorded, but no phase would find one that is misspelt.
fn warn_of_slips(project: &Workspace, kind: &str, ticket: Option<&str>) {
    if Evidence::called(kind).is_none()
        && let Some(hint) = error::nearest(kind, Evidence::ALL.map(Evidence::kind))
    {
        ui::warn(format_args!("no phase asks for `{kind}`; {hint}"));
    }
    if let (Some(id), Ok(Some(store))) = (ticket, Store::load(project, None))
        && store.ticket(id).is_none()
    {
        ui::warn(format_args!("there is no ticket {id}"));
    }
}

/// The selected entries, root first. Each use reads them anew, so that they are never all in memory.
#[derive(Clone, Copy)]
struct Selected<'a>(&'a Segments, &'a Selection);

impl Selected<'_> {
    fn entries(self) -> impl Iterator<Item = Entry> {
        let Self(ledger, Selection { ticket }) = self;
        let of_file = |(segment, file): (_, _)| {
            File::lines(file).filter_map(move |line| {
                let mut entry = line.entry?;
                if segment != segments::ROOT {
                    entry.0.insert("segment".into(), Value::from(segment));
                }
                Some(entry)
            })
        };
        let all = ledger.files().into_iter().flat_map(of_file);
        all.filter(|entry| ticket.is_none() || entry.text("ticket") == ticket.as_deref())
    }
}

impl Serialize for Selected<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.entries())
    }
}

const HEADINGS: [&str; 6] = ["Seq", "Gate", "Ticket", "Time", "Files", "Signed"];

fn cells(entry: &Entry) -> [String; 6] {
    let field = |name: &str| text::excerpt(entry.text(name).unwrap_or("-"), 80);
    let files = entry
        .get("files")
        .as_object()
        .map_or(0, |files| files.len())
        .to_string();
    let signed = if entry.is_signed() { "yes" } else { "no" };
    [
        entry.get("seq").to_string(),
        text::excerpt(entry.kind(), 80),
        field("ticket"),
        field("ts"),
        files,
        signed.into(),
    ]
}

fn show(ledger: &Segments, selection: &Selection, as_json: bool) {
    #[derive(Serialize)]
    struct Report<'a> {
        entries: Selected<'a>,
        skipped: Vec<Value>,
    }
    let (entries, mut skipped) = (Selected(ledger, selection), Vec::new());
    for (segment, file) in ledger.files() {
        let others = file.lines().filter(|line| line.entry.is_none());
        skipped.extend(others.map(|line| json!({"segment": segment, "line": line.number})));
    }
    if as_json {
        return ui::json(&Report { entries, skipped });
    }
    let rows = || entries.entries().map(|entry| cells(&entry));
    ui::long_table(|| [HEADINGS.map(String::from)].into_iter().chain(rows()));
    for place in skipped {
        ui::warn(format_args!(
            "line {} of {} is no entry",
            place["line"], place["segment"]
        ));
    }
}

fn attest(
    project: &Workspace,
    ledger: &Ledger,
    selection: &Selection,
    as_json: bool,
) -> Result<()> {
    #[derive(Serialize)]
    struct Report<'a> {
        markdown: fmt::Arguments<'a>,
        entries: Selected<'a>,
        chain: &'a Verification,
    }
    let segments = ledger.read()?;
    let chain = &segments.verify(ledger.scrutiny(false));
    let entries = Selected(&segments, selection);
    let row = |cells: [String; 6]| cells.map(|cell| text::markdown_literal(&cell)).join(" | ");
    let proof = Proof::here(project, None, selection.ticket.as_deref())
        .ok()
        .filter(Proof::is_started);
    let markdown = fmt::from_fn(|f| {
        let headings = row(HEADINGS.map(String::from));
        proof
            .iter()
            .try_for_each(|proof| writeln!(f, "{}", page::render(proof)))?;
        writeln!(
            f,
            "## Gate evidence\n\n| {headings} | Result |\n|---|---|---|---|---|---|---|"
        )?;
        for entry in entries.entries() {
            writeln!(
                f,
                "| {} | {} |",
                row(cells(&entry)),
                packet::summary(&entry)
            )?;
        }
        write!(
            f,
            "\nChain status: {}",
            text::markdown_literal(&chain.to_string())
        )
    });
    let markdown = format_args!("{markdown}");
    ui::report(
        as_json,
        &Report {
            markdown,
            entries,
            chain,
        },
        markdown,
    );
    Ok(())
}

fn generate_key(project: &Workspace, output: &Path) -> Result<String> {
    let path = paths::follow_links(output)?;
    if path.starts_with(&project.root) {
        return Err(err!(
            "{} is inside the project, where an agent can read it",
            output.display()
        )
        .hint("choose a file outside it"));
    }
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(Error::new)?;
    let key = hex::encode(secret);
    let folder = path.parent().unwrap_or(&path);
    fs_err::create_dir_all(folder)?;
    // A temporary file is made so that only its owner can read it.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{key}")?;
    file.persist_noclobber(&path)
        .map_err(|failure| Error::new(failure.error).within(output.display()))?;
    Ok(text::sha256(key))
}
