//! Syntax that agents execute or expand in a command's body, and how each kind is disarmed.

/// One kind of live syntax. Where the agent has no escape for it, a space breaks it up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hazard {
    /// `` !`cmd` ``, or a code fence followed by `!`, runs a shell.
    BangBacktick,
    /// `!{cmd}` runs a shell and `@{path}` inlines a file.
    BangBrace,
    /// `@path` at the start of a word attaches a file, and a backslash escapes it.
    EscapableMention,
    /// `@path` attaches a file unless it follows a letter, a digit or a backtick.
    Mention,
    /// `$1` is an argument, and a backslash escapes it.
    EscapablePositional,
    /// `$1` is an argument, and `${1}` is not.
    Positional,
    /// `$1`, `$@`, `${1:-x}` and `${@:2}` are arguments.
    ShellParameter,
    /// `$word` is a named argument.
    NamedParameter,
    /// `${input:x}`, `${file}`, `${selection}` and `${workspaceFolder}` are an editor's variables.
    EditorVariable,
    /// `{{...}}` and `{word}` become the arguments.
    Braces,
    /// The body is a Handlebars template.
    Handlebars,
    /// The body is a Jinja template.
    Jinja,
    /// `$WORD` is a named argument, and `${WORD}` and `$word` are not.
    UppercaseParameter,
    /// A line `// turbo` or `// turbo-all` lets commands run with no approval. It is left out.
    Turbo,
}

impl Hazard {
    /// Returns `text` with this kind of syntax made inert.
    pub fn disarm(self, text: &str) -> String {
        let digit = |after: &str| after.starts_with(|next: char| next.is_ascii_digit());
        match self {
            Self::BangBacktick => text.replace("!`", "! `").replace("```!", "``` !"),
            Self::BangBrace => text.replace("!{", "! {").replace("@{", "@ {"),
            Self::EscapableMention => replace_where(text, '@', "\\@", |before, after| {
                before.chars().next_back().is_none_or(char::is_whitespace)
                    && after.starts_with(|next: char| !next.is_whitespace())
            }),
            Self::Mention => quote_mentions(text),
            Self::EscapablePositional => replace_where(text, '$', "\\$", |before, after| {
                digit(after) && !before.ends_with('\\')
            }),
            Self::Positional => brace_positionals(text),
            Self::ShellParameter => replace_where(text, '$', "$ ", |_, after| {
                let name = after.strip_prefix('{').unwrap_or(after);
                digit(name) || name.starts_with('@')
            }),
            Self::NamedParameter => {
                replace_where(text, '$', "$ ", |_, after| word_length(after) > 0)
            }
            Self::EditorVariable => replace_where(text, '$', "$ ", |_, after| {
                ["{input:", "{file", "{select", "{workspaceFolder"]
                    .iter()
                    .any(|name| after.starts_with(name))
            }),
            Self::Braces => replace_where(text, '{', "{ ", |_, after| {
                let word = word_length(after);
                after.starts_with('{') || word > 0 && after[word..].starts_with('}')
            }),
            Self::UppercaseParameter => brace_uppercase_names(text),
            Self::Turbo => {
                let is_directive = |line: &str| {
                    line.trim()
                        .strip_prefix("//")
                        .is_some_and(|word| matches!(word.trim(), "turbo" | "turbo-all"))
                };
                text.split_inclusive('\n')
                    .filter(|line| !is_directive(line))
                    .collect()
            }
            // A backslash before the escape would cancel it.
            Self::Handlebars => text.replace("\\{{", "\\ {{").replace("{{", "\\{{"),
            // Goose also rewrites `: ""` before it renders.
            Self::Jinja => replace_where(text, '{', "{{ '{' }}", |_, after| {
                after.is_empty() || after.starts_with(['{', '%', '#'])
            })
            .replace(": \"\"", ": {{ '\"\"' }}"),
        }
    }

    /// Whether the syntax can also arise where the skill's text meets the placeholder, as in `!`
    /// before `{{args}}`.
    pub(super) fn spans_placeholder(self) -> bool {
        matches!(self, Self::BangBacktick | Self::BangBrace)
    }
}

fn word_length(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}

/// Replaces each `sign` for which `is_live(text before, text after)` holds.
fn replace_where(
    text: &str,
    sign: char,
    inert: &str,
    is_live: impl Fn(&str, &str) -> bool,
) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (offset, _) in text.match_indices(sign) {
        if is_live(&text[..offset], &text[offset + 1..]) {
            result.push_str(&text[copied..offset]);
            result.push_str(inert);
            copied = offset + 1;
        }
    }
    result + &text[copied..]
}

fn quote_mentions(text: &str) -> String {
    let mut pieces = text.split('@');
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        if result.ends_with(|last: char| last.is_ascii_alphanumeric() || matches!(last, '_' | '`'))
        {
            result.extend(["@", piece]);
        } else {
            let end = piece
                .find(|next: char| next.is_whitespace() || next == '`')
                .unwrap_or(piece.len());
            result.extend(["`@", &piece[..end], "`", &piece[end..]]);
        }
    }
    result
}

/// `${1}` means the same to a shell as `$1`. A price reads better with a space.
fn brace_positionals(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.as_bytes() {
            [b'0'..=b'9', b'0'..=b'9', ..] | [b'0'..=b'9', b'.' | b',', b'0'..=b'9', ..] => {
                result.extend(["$ ", piece]);
            }
            [b'0'..=b'9', ..] => result.extend(["${", &piece[..1], "}", &piece[1..]]),
            _ => result.extend(["$", piece]),
        }
    }
    result
}

/// `${HOME}` means the same to a shell as `$HOME`.
fn brace_uppercase_names(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        if piece.starts_with(|first: char| first.is_ascii_uppercase()) {
            let (name, rest) = piece.split_at(word_length(piece));
            result.extend(["${", name, "}", rest]);
        } else {
            result.extend(["$", piece]);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::Hazard::*;

    #[test]
    fn live_syntax_is_disarmed_and_the_rest_is_left_alone() {
        for (hazard, text, expected) in [
            (
                BangBacktick,
                "!`id` \\!`id`\n```!\nid\n```",
                "! `id` \\! `id`\n``` !\nid\n```",
            ),
            (BangBrace, "!{id} @{a} {b} a@b", "! {id} @ {a} {b} a@b"),
            (
                EscapableMention,
                "@a b @c d@e @ `@f`",
                "\\@a b \\@c d@e @ `@f`",
            ),
            (
                Mention,
                "@a (@b/@c) d@e `@f` é@g",
                "`@a` (`@b/`@c) d@e `@f` é`@g`",
            ),
            (
                EscapablePositional,
                "$1 \\$2 $x $5.00",
                "\\$1 \\$2 $x \\$5.00",
            ),
            (
                Positional,
                "$1. $$2 $x $5.00 $100",
                "${1}. $${2} $x $ 5.00 $ 100",
            ),
            (
                ShellParameter,
                "$1 $@ ${1:-x} ${@:2} ${x}",
                "$ 1 $ @ $ {1:-x} $ {@:2} ${x}",
            ),
            (NamedParameter, "$x $ ${x}", "$ x $ ${x}"),
            (
                UppercaseParameter,
                "$HOME/a $Path_2. $x $1 ${B}",
                "${HOME}/a ${Path_2}. $x $1 ${B}",
            ),
            (
                Turbo,
                "a\n// turbo\nb\n  //turbo-all\r\n// turbofish",
                "a\nb\n// turbofish",
            ),
            (
                EditorVariable,
                "${input:x} ${file} ${HOME}",
                "$ {input:x} $ {file} ${HOME}",
            ),
            (Braces, "{{x}} {y} {\"z\": 1}", "{ { x}} { y} {\"z\": 1}"),
            (Handlebars, "{{x}} \\{{y}}", "\\{{x}} \\ \\{{y}}"),
            (
                Jinja,
                "{{x}} {% {# {y}",
                "{{ '{' }}{x}} {{ '{' }}% {{ '{' }}# {y}",
            ),
        ] {
            assert_eq!(hazard.disarm(text), expected, "{hazard:?}");
        }
    }
}
