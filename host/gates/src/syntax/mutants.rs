//! Small wrong changes to a source file, which its tests or a reviewer ought to notice.

use std::ops::Range;

use tree_sitter::Node;

use super::{Language, parts, walk};

const COMPARISONS: [(&str, &str); 6] = [
    ("==", "!="),
    ("===", "!=="),
    ("<", ">="),
    (">", "<="),
    ("is", "is not"),
    ("in", "not in"),
];
const CONNECTIVES: [(&str, &str); 2] = [("&&", "||"), ("and", "or")];
const TRUTHS: [(&str, &str); 2] = [("true", "false"), ("True", "False")];
/// No test should pin down a number on a line with one of these.
const TUNING_WORDS: [&str; 11] = [
    "timeout", "delay", "sleep", "interval", "millis", "secs", "_ms", "bytes", "buffer",
    "capacity", "1024",
];
const LOGGERS: [&str; 6] = [
    "console.",
    "print",
    "fmt.Print",
    "log.",
    "logging.",
    "logger.",
];
/// Code that does not run, or not as part of the behaviour.
const INERT_KINDS: [&str; 15] = [
    "import_statement",
    "import_from_statement",
    "import_declaration",
    "use_declaration",
    "attribute_item",
    "inner_attribute_item",
    "decorator",
    "macro_definition",
    "token_tree",
    "type",
    "type_annotation",
    "type_arguments",
    "type_alias_declaration",
    "interface_declaration",
    "array_type",
];

#[derive(Debug, Clone)]
pub struct Mutant {
    pub operator: &'static str,
    /// Its number, counted from 1.
    pub line: usize,
    pub range: Range<usize>,
    pub replacement: String,
}

impl Mutant {
    pub fn applied_to(&self, source: &str) -> String {
        [
            &source[..self.range.start],
            &self.replacement,
            &source[self.range.end..],
        ]
        .concat()
    }

    /// The lines that it touches, as they were and as they become.
    pub fn lines(&self, source: &str) -> (String, String) {
        let before = source[..self.range.start]
            .rsplit('\n')
            .next()
            .unwrap_or_default();
        let after = source[self.range.end..].lines().next().unwrap_or_default();
        [&source[self.range.clone()], &self.replacement]
            .map(|middle| [before, middle, after].concat().trim().to_owned())
            .into()
    }
}

/// In source order. Tests within the file, imports, types and logging are left alone.
pub fn of(language: Language, source: &str) -> Vec<Mutant> {
    let file = File { language, source };
    let mut mutants = Vec::new();
    walk(&language.parse(source), |node| {
        let is_live = !file.is_inert(node);
        let operators = [
            File::comparison,
            File::connective,
            File::truth,
            File::number,
            File::result,
            File::guard,
            File::list,
            File::choice,
        ];
        if is_live {
            mutants.extend(operators.iter().filter_map(|make| make(&file, node)));
        }
        is_live
    });
    mutants.retain(|mutant| source[mutant.range.clone()] != mutant.replacement);
    mutants
}

/// Whether `mutated` has syntax errors beyond those that the grammar already sees in `source`.
pub fn breaks_syntax(language: Language, source: &str, mutated: &str) -> bool {
    language.parse(mutated).root_node().has_error()
        && !language.parse(source).root_node().has_error()
}

struct File<'a> {
    language: Language,
    source: &'a str,
}

fn opposite(pairs: &[(&'static str, &'static str)], word: &str) -> Option<&'static str> {
    pairs.iter().find_map(|&(one, other)| {
        (word == one)
            .then_some(other)
            .or((word == other).then_some(one))
    })
}

fn replacing(operator: &'static str, node: Node, replacement: impl Into<String>) -> Option<Mutant> {
    Some(Mutant {
        operator,
        line: node.start_position().row + 1,
        range: node.byte_range(),
        replacement: replacement.into(),
    })
}

fn operator_of(node: Node) -> Option<Node> {
    let is_binary = matches!(
        node.kind(),
        "binary_expression" | "boolean_operator" | "comparison_operator"
    );
    if is_binary {
        node.child_by_field_name("operator")
            .or(node.child_by_field_name("operators"))
    } else {
        None
    }
}

impl File<'_> {
    fn text(&self, node: Node) -> &str {
        &self.source[node.byte_range()]
    }

    fn is_inert(&self, node: Node) -> bool {
        let is_logging = || {
            let callee = node
                .child_by_field_name("function")
                .map_or("", |callee| self.text(callee));
            LOGGERS.iter().any(|logger| {
                if logger.contains('.') {
                    callee.starts_with(logger)
                } else {
                    callee == *logger
                }
            })
        };
        let is_rust_test = || {
            let earlier =
                std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
            let mut attributes = earlier
                .take_while(|sibling| sibling.kind() == "attribute_item" || sibling.is_extra());
            attributes.any(|attribute| {
                ["#[cfg(test)]", "#[test]", "::test]"]
                    .iter()
                    .any(|mark| self.text(attribute).ends_with(mark))
            })
        };
        match node.kind() {
            "call" | "call_expression" => is_logging(),
            "mod_item" | "function_item" | "impl_item" => is_rust_test(),
            "if_statement" => self.text(node).starts_with("if __name__"),
            kind => INERT_KINDS.contains(&kind),
        }
    }

    fn comparison(&self, node: Node) -> Option<Mutant> {
        let operator = operator_of(node)
            .filter(|operator| self.language == Language::Python || operator.kind() != "in")?;
        replacing(
            "invert-comparison",
            operator,
            opposite(&COMPARISONS, operator.kind())?,
        )
    }

    fn connective(&self, node: Node) -> Option<Mutant> {
        let operator = operator_of(node)?;
        replacing(
            "logic-swap",
            operator,
            opposite(&CONNECTIVES, operator.kind())?,
        )
    }

    fn truth(&self, node: Node) -> Option<Mutant> {
        let literal = Some(node).filter(|node| matches!(node.kind(), "true" | "false"))?;
        replacing("bool-flip", literal, opposite(&TRUTHS, self.text(literal))?)
    }

    fn number(&self, node: Node) -> Option<Mutant> {
        let literal = Some(node).filter(|node| {
            matches!(
                node.kind(),
                "integer_literal" | "integer" | "int_literal" | "number"
            )
        })?;
        let text = self.text(literal);
        let (digits, suffix) = text.split_at(
            text.find(|c: char| !c.is_ascii_digit() && c != '_')
                .unwrap_or(text.len()),
        );
        let is_decimal = (digits == "0" || !digits.starts_with('0'))
            && (suffix.is_empty() || suffix.starts_with(['i', 'u', 'n']));
        if !is_decimal {
            return None;
        }
        let number: u64 = digits.replace('_', "").parse().ok()?;
        let next = number.checked_add(1)?;
        let mutant = replacing("off-by-one", literal, format!("{next}{suffix}"))?;
        let line = mutant.lines(self.source).0.to_lowercase();
        let is_tuple_index = node
            .parent()
            .is_some_and(|parent| parent.kind() == "field_expression");
        (!is_tuple_index && !TUNING_WORDS.iter().any(|word| line.contains(word))).then_some(mutant)
    }

    fn result(&self, node: Node) -> Option<Mutant> {
        let value = *parts(
            Some(node)
                .filter(|node| matches!(node.kind(), "return_statement" | "return_expression"))?,
        )
        .first()?;
        match self.language {
            Language::Python => replacing("null-return", value, "None"),
            // Other results have types that only the compiler knows.
            Language::Go => replacing(
                "null-return",
                parts(value)
                    .pop()
                    .filter(|last| self.text(*last) == "err")?,
                "nil",
            ),
            Language::Rust => replacing(
                "null-return",
                Some(value).filter(|value| self.text(*value).starts_with("Some("))?,
                "None",
            ),
            _ => replacing(
                "null-return",
                Some(value).filter(|value| self.text(*value) != "undefined")?,
                "null",
            ),
        }
    }

    /// Negates a condition's last clause, unless inverting a comparison does the same.
    fn guard(&self, node: Node) -> Option<Mutant> {
        if !matches!(node.kind(), "if_statement" | "if_expression") {
            return None;
        }
        let mut clause = node.child_by_field_name("condition")?;
        while clause.kind() == "parenthesized_expression" || self.connective(clause).is_some() {
            clause = parts(clause).pop()?;
        }
        let is_plain = !clause.kind().starts_with("let_") && self.comparison(clause).is_none();
        let not = if self.language == Language::Python {
            "not "
        } else {
            "!"
        };
        if !is_plain {
            return None;
        }
        replacing(
            "negate-guard-subclause",
            clause,
            format!("{not}({})", self.text(clause)),
        )
    }

    fn list(&self, node: Node) -> Option<Mutant> {
        let is_list = match node.kind() {
            "array" | "list" => true,
            // The length of an array is part of its type, and that of a slice is not.
            "array_expression" => {
                node.child_by_field_name("length").is_none()
                    && node.parent()?.kind() == "reference_expression"
            }
            "literal_value" => node.prev_named_sibling()?.kind() == "slice_type",
            _ => false,
        };
        if !is_list {
            return None;
        }
        let [.., kept, last] = parts(node)[..] else {
            return None;
        };
        Some(Mutant {
            range: kept.end_byte()..last.end_byte(),
            ..replacing("array-literal-shrink", last, "")?
        })
    }

    fn choice(&self, node: Node) -> Option<Mutant> {
        let (first, second) = match node.kind() {
            "ternary_expression" => (
                node.child_by_field_name("consequence")?,
                node.child_by_field_name("alternative")?,
            ),
            "conditional_expression" => (*parts(node).first()?, parts(node).pop()?),
            "if_expression" if node.start_position().row == node.end_position().row => {
                let otherwise = parts(node.child_by_field_name("alternative")?)
                    .pop()
                    .filter(|block| block.kind() == "block")?;
                (node.child_by_field_name("consequence")?, otherwise)
            }
            _ => return None,
        };
        let swapped = [
            self.text(second),
            &self.source[first.end_byte()..second.start_byte()],
            self.text(first),
        ]
        .concat();
        Some(Mutant {
            range: first.start_byte()..second.end_byte(),
            ..replacing("ternary-swap", first, swapped)?
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_gets_mutants_that_parse() {
        for (path, source, expected) in [
            (
                "a.rs",
                "let a = x < 9u8 && true;",
                &[
                    "let a = x < 9u8 || true;",
                    "let a = x >= 9u8 && true;",
                    "let a = x < 10u8 && true;",
                    "let a = x < 9u8 && false;",
                ][..],
            ),
            (
                "a.rs",
                "let a = if ok { b } else { c };",
                &[
                    "let a = if !(ok) { b } else { c };",
                    "let a = if ok { c } else { b };",
                ],
            ),
            (
                "a.rs",
                "f(&[a, b], [a, b], t.0);",
                &["f(&[a], [a, b], t.0);"],
            ),
            ("a.rs", "return Some(a);", &["return None;"]),
            (
                "a.rs",
                "let a: Vec<[u8; 3]> = f(\"a < 1\"); // 1 == 2\nprintln!(\"{}\", 1);",
                &[],
            ),
            (
                "a.rs",
                "#[cfg(test)]\n#[allow(x)]\nmod t { const A: u8 = 1; }",
                &[],
            ),
            (
                "a.py",
                "if a is None or b: pass",
                &[
                    "if a is None or not (b): pass",
                    "if a is None and b: pass",
                    "if a is not None or b: pass",
                ],
            ),
            (
                "a.py",
                "return a if c else [b, d]",
                &[
                    "return None",
                    "return [b, d] if c else a",
                    "return a if c else [b]",
                ],
            ),
            ("a.py", "print(1 < 2); timeout = 5; x = 0x10 + 1.5", &[]),
            (
                "a.go",
                "func f() { return []int{a, b}, err }",
                &[
                    "func f() { return []int{a, b}, nil }",
                    "func f() { return []int{a}, err }",
                ],
            ),
            (
                "a.js",
                "if (a !== b) console.log(1)",
                &["if (a === b) console.log(1)"],
            ),
            (
                "a.ts",
                "const é: Array<1> = c ? a : b",
                &["const é: Array<1> = c ? b : a"],
            ),
            (
                "a.tsx",
                "const a = <b c={false} />",
                &["const a = <b c={true} />"],
            ),
        ] {
            let language = Language::of(path).unwrap();
            let mutated: Vec<String> = of(language, source)
                .iter()
                .map(|mutant| mutant.applied_to(source))
                .collect();
            assert_eq!(mutated, expected);
            assert!(
                !mutated
                    .iter()
                    .any(|mutated| breaks_syntax(language, source, mutated))
            );
        }
    }
}
