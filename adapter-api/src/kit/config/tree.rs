//! JSON and TOML as one tree that knows where each value stands in the text.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use crate::{Error, MAX_NESTING, Result};

#[derive(Debug, Clone, PartialEq)]
pub(in crate::kit) enum Kind {
    Text(String),
    True,
    OtherScalar,
    /// `{...}`, with the range from brace to brace.
    Object(Range<usize>),
    /// `[...]`, with the range from bracket to bracket.
    Array(Range<usize>),
    /// A TOML table whose keys have lines of their own.
    Table,
    /// A TOML `[[array of tables]]`.
    Tables,
}

#[derive(Debug, Clone)]
pub(in crate::kit) struct Node {
    pub key: Option<String>,
    /// The text from the key to the end of the value. For a TOML table, its header.
    pub span: Range<usize>,
    pub kind: Kind,
    pub children: Vec<Node>,
}

impl Node {
    /// The member with this key. Of two, the last counts, as in JavaScript.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.children
            .iter()
            .rfind(|child| child.key.as_deref() == Some(key))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match &self.get(key)?.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Object(_) | Kind::Table)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Tables)
    }

    pub fn brackets(&self) -> Option<Range<usize>> {
        match &self.kind {
            Kind::Object(range) | Kind::Array(range) => Some(range.clone()),
            _ => None,
        }
    }

    fn check_depth(&self, text: &str, depth: usize) -> Result<()> {
        if depth > MAX_NESTING && (self.is_map() || self.is_list()) {
            return Err(too_deep(text, self.span.start));
        }
        self.children
            .iter()
            .try_for_each(|child| child.check_depth(text, depth + 1))
    }
}

fn too_deep(text: &str, offset: usize) -> Error {
    Error::at(
        text,
        offset,
        format!("nesting is over the limit of {MAX_NESTING} levels"),
    )
}

/// What JSON may have beyond the standard.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leniency {
    pub comments: bool,
    pub trailing_commas: bool,
}

/// Parses JSON. A text with no value in it gives `None`.
pub(super) fn parse_json(text: &str, leniency: Leniency) -> Result<Option<Node>> {
    let options = ParseOptions {
        allow_comments: leniency.comments,
        allow_trailing_commas: leniency.trailing_commas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(
        |error| match error.kind() {
            jsonc_parser::errors::ParseErrorKind::NestingDepthExceeded => {
                too_deep(text, error.range().start)
            }
            kind => Error::at(text, error.range().start, kind.to_string().to_lowercase()),
        },
    )?;
    let root = parsed.value.map(from_json);
    root.iter().try_for_each(|root| root.check_depth(text, 1))?;
    Ok(root)
}

fn from_json(value: ast::Value) -> Node {
    let span = value.start()..value.end();
    let member = |property: ast::ObjectProp| Node {
        span: property.start()..property.end(),
        key: Some(property.name.into_string()),
        ..from_json(property.value)
    };
    let (kind, children) = match value {
        ast::Value::Object(object) => (
            Kind::Object(span.clone()),
            object.properties.into_iter().map(member).collect(),
        ),
        ast::Value::Array(array) => (
            Kind::Array(span.clone()),
            array.elements.into_iter().map(from_json).collect(),
        ),
        ast::Value::StringLit(text) => (Kind::Text(text.value.into_owned()), Vec::new()),
        ast::Value::BooleanLit(flag) if flag.value => (Kind::True, Vec::new()),
        _ => (Kind::OtherScalar, Vec::new()),
    };
    Node {
        key: None,
        span,
        kind,
        children,
    }
}

pub(in crate::kit) fn parse_toml(text: &str) -> Result<Node> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        if error.message().contains("recurs") {
            too_deep(text, offset)
        } else {
            Error::at(text, offset, error.message())
        }
    })?;
    let root = from_table(document.as_table());
    root.check_depth(text, 1)?;
    Ok(root)
}

fn from_table(table: &toml_edit::Table) -> Node {
    let has_header = !table.is_implicit() && !table.is_dotted();
    let span = match table.span() {
        Some(span) if has_header => span,
        _ => 0..0,
    };
    Node {
        key: None,
        span,
        kind: Kind::Table,
        children: members(table),
    }
}

fn members(table: &dyn toml_edit::TableLike) -> Vec<Node> {
    let member = |(key, item): (&str, &toml_edit::Item)| {
        let mut node = match item {
            toml_edit::Item::Table(table) => from_table(table),
            toml_edit::Item::ArrayOfTables(tables) => Node {
                key: None,
                span: 0..0,
                kind: Kind::Tables,
                children: tables.iter().map(from_table).collect(),
            },
            toml_edit::Item::Value(value) => {
                let mut node = from_toml_value(value);
                node.span.start = table.key(key)?.span()?.start;
                node
            }
            toml_edit::Item::None => return None,
        };
        node.key = Some(key.into());
        Some(node)
    };
    table.iter().filter_map(member).collect()
}

fn from_toml_value(value: &toml_edit::Value) -> Node {
    let mut span = value.span().unwrap_or_default();
    let (kind, children) = match value {
        // `a.b = 1` within braces makes a table `a` that has no braces of its own.
        toml_edit::Value::InlineTable(table) if table.is_dotted() => {
            let children = members(table);
            span.end = children
                .iter()
                .map(|child| child.span.end)
                .max()
                .unwrap_or(span.end);
            (Kind::OtherScalar, children)
        }
        toml_edit::Value::InlineTable(table) => (Kind::Object(span.clone()), members(table)),
        toml_edit::Value::Array(array) => (
            Kind::Array(span.clone()),
            array.iter().map(from_toml_value).collect(),
        ),
        toml_edit::Value::String(text) => (Kind::Text(text.value().clone()), Vec::new()),
        toml_edit::Value::Boolean(flag) if *flag.value() => (Kind::True, Vec::new()),
        _ => (Kind::OtherScalar, Vec::new()),
    };
    Node {
        key: None,
        span,
        kind,
        children,
    }
}
