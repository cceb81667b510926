//! Tells a program's options from its operands, as `getopt` does.

use crate::Arg;

#[derive(Default)]
pub struct Options {
    /// Each as `-x` or `--name`, with its value if it has one.
    flags: Vec<(String, Option<Arg>)>,
    pub operands: Vec<Arg>,
    /// How many operands came before `--`, if that was given.
    pub before_dashes: Option<usize>,
}

/// Options in their own right, though they start the names of others.
const WHOLE_WORDS: [&str; 4] = ["--test", "--junit", "--reporter", "--test-reporter"];

/// Whether `flag` is one of the space-separated `names`, which a long one may abbreviate.
fn is_among(flag: &str, names: &str) -> bool {
    let may_abbreviate = flag.len() > 3 && flag.starts_with("--") && !WHOLE_WORDS.contains(&flag);
    names
        .split(' ')
        .any(|name| name == flag || may_abbreviate && name.starts_with(flag))
}

impl Options {
    /// `valued` lists the options that take a value. One that ends in `?` takes it only when attached.
    pub fn of(args: &[Arg], valued: &str) -> Self {
        Self::parse(args, valued, false)
    }

    /// For a program that runs another: all from the first operand on is left alone.
    pub fn leading(args: &[Arg], valued: &str) -> Self {
        Self::parse(args, valued, true)
    }

    fn parse(args: &[Arg], valued: &str, stops: bool) -> Self {
        let (mut options, mut args) = (Self::default(), args.iter());
        while let Some(arg) = args.next() {
            match arg.as_deref() {
                Some("--") => {
                    options.before_dashes = Some(options.operands.len());
                    break;
                }
                Some(long) if long.starts_with("--") => {
                    options.flags.push(match long.split_once('=') {
                        Some((name, value)) => (name.into(), Some(Some(value.into()))),
                        None => (
                            long.into(),
                            if is_among(long, valued) {
                                args.next().cloned()
                            } else {
                                None
                            },
                        ),
                    })
                }
                Some(shorts) if shorts.starts_with('-') && shorts.len() > 1 => {
                    for (index, letter) in shorts.char_indices().skip(1) {
                        let (flag, rest) =
                            (format!("-{letter}"), &shorts[index + letter.len_utf8()..]);
                        let needs_value = is_among(&flag, valued);
                        let may_have_one = is_among(&format!("{flag}?"), valued);
                        let attached = (!rest.is_empty() && (needs_value || may_have_one))
                            .then(|| Some(rest.to_owned()));
                        options.flags.push((
                            flag,
                            attached.or_else(|| needs_value.then(|| args.next().cloned())?),
                        ));
                        if needs_value || may_have_one {
                            break;
                        }
                    }
                }
                _ => {
                    options.operands.push(arg.clone());
                    if stops {
                        break;
                    }
                }
            }
        }
        options.operands.extend(args.cloned());
        options
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_among(flag, names))
    }

    pub fn values(&self, names: &str) -> Vec<Arg> {
        self.flags
            .iter()
            .filter(|(flag, _)| is_among(flag, names))
            .filter_map(|(_, value)| value.clone())
            .collect()
    }

    pub fn value(&self, names: &str) -> Option<Arg> {
        self.values(names).pop()
    }

    /// An operand's text, or nothing if it is missing or unknown.
    pub fn word(&self, index: usize) -> &str {
        self.operands
            .get(index)
            .and_then(Option::as_deref)
            .unwrap_or_default()
    }

    pub fn after(&self, count: usize) -> &[Arg] {
        self.operands.get(count..).unwrap_or_default()
    }
}
