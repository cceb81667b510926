//! `sed`, which writes with `-i`, and with the `w` and `e` of its scripts.

use std::iter::Peekable;
use std::str::Chars;

use crate::Arg;
use crate::call::{Call, known};
use crate::options::Options;

type Script<'a> = Peekable<Chars<'a>>;

impl Call<'_> {
    pub fn sed(&mut self, args: &[Arg]) {
        let options = Options::of(args, "-e -f -l -i? --expression --file --line-length");
        // The empty operand is the suffix that BSD's `-i` needs.
        let mut files: Vec<Arg> = options
            .operands
            .iter()
            .filter(|operand| operand.as_deref() != Some(""))
            .cloned()
            .collect();
        let mut scripts = options.values("-e --expression");
        scripts.extend(
            options
                .values("-f --file")
                .iter()
                .filter_map(|file| self.fresh_script(file)),
        );
        if options.has("-f --file") {
            self.does_other_work();
        } else if scripts.is_empty() && !files.is_empty() {
            scripts.push(files.remove(0));
        }
        for script in scripts.iter().flatten() {
            match written_by(script) {
                Some(written) => self.write_each(&written),
                None => self.give_up("has a script that runs commands"),
            }
        }
        if options.has("-i -I --in-place") {
            let suffix = options.value("-i --in-place").flatten().unwrap_or_default();
            self.write_each(&files);
            self.write_each(
                &files
                    .iter()
                    .flatten()
                    .map(|file| (!suffix.contains('*')).then(|| format!("{file}{suffix}")))
                    .collect::<Vec<_>>(),
            );
        } else if args.contains(&None) {
            // What is not known may be `-i`.
            self.pass(&files);
        }
    }
}

/// The files that a script writes, or `None` if it runs commands.
fn written_by(script: &str) -> Option<Vec<Arg>> {
    let (mut script, mut files) = (script.chars().peekable(), Vec::new());
    let rest_of_line = |script: &mut Script| script.take_while(|&c| c != '\n').collect::<String>();
    while let Some(command) = script.next() {
        match command {
            '/' => skip_to(&mut script, '/', true),
            '\\' => script
                .next()
                .into_iter()
                .for_each(|delimiter| skip_to(&mut script, delimiter, true)),
            // The flags that follow are read as commands, and `w` and `e` mean the same as either.
            's' | 'y' => {
                let Some(delimiter) = script.next() else {
                    break;
                };
                skip_to(&mut script, delimiter, command == 's');
                skip_to(&mut script, delimiter, false);
                while script
                    .next_if(|flag| "gpiImM0123456789".contains(*flag))
                    .is_some()
                {}
            }
            'w' | 'W' => files.push(known(rest_of_line(&mut script).trim_start())),
            'e' => return None,
            'a' | 'i' | 'c' => skip_to(&mut script, '\n', false),
            'r' | 'R' | '#' => _ = rest_of_line(&mut script),
            ':' | 'b' | 't' | 'T' => {
                while script.next_if(|c| !matches!(c, ';' | '\n')).is_some() {}
            }
            _ => {}
        }
    }
    Some(files)
}

fn skip_to(script: &mut Script, delimiter: char, is_pattern: bool) {
    while let Some(character) = script.next() {
        match character {
            _ if character == delimiter => return,
            '\\' => _ = script.next(),
            '[' if is_pattern => {
                script.next_if_eq(&'^');
                script.next_if_eq(&']');
                script.find(|&c| c == ']');
            }
            _ => {}
        }
    }
}
