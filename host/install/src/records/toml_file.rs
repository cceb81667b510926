//! Reads adlc's own TOML files, and edits one that people write in.

use adlc_base::{Error, Result, err};
use adlc_bundle::source::refs;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};
use toml_parser::lexer::TokenKind;

/// Version 2 has all that adlc 1.0 did not know.
pub const MANIFEST_VERSION: u32 = 2;

/// Parses a manifest, unless it asks for a newer adlc, whose keys this one may not know.
pub fn parse_manifest<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    let fields: Value = parse(name, text, MANIFEST_VERSION)?;
    if let Some(stated) = fields["min-version"].as_str() {
        let number = stated.trim_start_matches(['>', '=', ' ']);
        let least = refs::version(number).or_else(|| refs::version(&format!("{number}.0")));
        let least = least.ok_or_else(|| {
            Error::syntax(
                name,
                format!("`min-version` is `{stated}`, and should be such as `1.2`"),
            )
        })?;
        let own = env!("CARGO_PKG_VERSION");
        if refs::version(own).is_some_and(|own| own < least) {
            return Err(
                err!("{name} needs adlc {least} or newer, and this is {own}")
                    .hint("install the latest adlc"),
            );
        }
    }
    parse(name, text, MANIFEST_VERSION)
}

/// Parses a file whose format is at most `version`.
pub fn parse<T: DeserializeOwned>(name: &str, text: &str, version: u32) -> Result<T> {
    Ok(parse_leniently(name, text, version)?.0)
}

/// The second value has the keys that nothing has read.
pub fn parse_leniently<T: DeserializeOwned>(
    name: &str,
    text: &str,
    version: u32,
) -> Result<(T, Vec<String>)> {
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return Err(
            err!("{name}: line {}: conflict markers from a merge", index + 1)
                .hint("run `adlc sync`; if that says this too, resolve the conflict by hand first"),
        );
    }
    let syntax = |span: Option<std::ops::Range<usize>>, message: &str| {
        let message = if message.contains("recurs") {
            adlc_base::limits::NESTING.exceeded().message
        } else {
            Error::of_parser(message).message
        };
        Error::syntax(
            name,
            adlc_adapter_api::Error::at(text, span.map_or(0, |span| span.start), message),
        )
    };
    let document =
        toml_edit::Document::parse(text).map_err(|error| syntax(error.span(), error.message()))?;
    match document.get("version").and_then(Item::as_integer) {
        Some(stated) if stated > i64::from(version) => {
            Err(Error::too_new(name, stated.try_into().unwrap_or(u32::MAX)))
        }
        _ => {
            let mut unknown = Vec::new();
            let note = |path: serde_ignored::Path| {
                if let serde_ignored::Path::Map { key, .. } = path {
                    unknown.push(key);
                }
            };
            let value =
                serde_ignored::deserialize(toml_edit::de::Deserializer::from(document), note);
            Ok((
                value.map_err(|error| syntax(error.span(), error.message()))?,
                unknown,
            ))
        }
    }
}

pub fn comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens = toml_parser::Source::new(text)
        .lex()
        .filter(|token| token.kind() == TokenKind::Comment);
    tokens.map(|token| text[token.span().start()..token.span().end()].trim_end())
}

/// Applies to `text` the difference between two values. Comments on what goes move to the end.
pub fn edit(text: &str, before: &impl Serialize, after: &impl Serialize) -> Result<String> {
    let mut document: DocumentMut = text.parse().map_err(Error::new)?;
    update(document.as_table_mut(), &fields(before)?, &fields(after)?);
    let mut edited = document.to_string();

    let mut kept: Vec<String> = comments(&edited).map(String::from).collect();
    for comment in comments(text) {
        match kept.iter().position(|kept| kept == comment) {
            Some(index) => _ = kept.swap_remove(index),
            None => edited.extend([comment, "\n"]),
        }
    }
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

/// A whole new file, in which every object is a table.
pub fn write(value: &impl Serialize) -> Result<String> {
    let mut document = DocumentMut::new();
    update(document.as_table_mut(), &Map::new(), &fields(value)?);
    Ok(document.to_string())
}

pub fn fields(value: &impl Serialize) -> Result<Map<String, Value>> {
    serde_json::to_value(value)
        .and_then(serde_json::from_value)
        .map_err(Error::new)
}

fn update(table: &mut dyn TableLike, before: &Map<String, Value>, after: &Map<String, Value>) {
    for key in before
        .keys()
        .filter(|key| after.get(*key).is_none_or(Value::is_null) && !before[*key].is_null())
    {
        table.remove(key);
    }
    for (key, value) in after
        .iter()
        .filter(|(key, value)| !value.is_null() && before.get(*key) != Some(value))
    {
        match (value, table.get_mut(key)) {
            (Value::Object(after), item) => {
                if item.is_none_or(|item| !item.is_table_like()) {
                    let mut implicit = Table::new();
                    implicit.set_implicit(true);
                    table.insert(key, Item::Table(implicit));
                }
                let before = before.get(key).and_then(Value::as_object);
                if let Some(inner) = table.get_mut(key).and_then(Item::as_table_like_mut) {
                    update(inner, before.unwrap_or(&Map::new()), after);
                }
            }
            (Value::Array(items), Some(Item::Value(toml_edit::Value::Array(array)))) => {
                update_list(array, items, key == "args")
            }
            (_, Some(Item::Value(old))) => {
                let decor = old.decor().clone();
                *old = convert(value);
                *old.decor_mut() = decor;
            }
            _ => _ = table.insert(key, Item::Value(convert(value))),
        }
    }
}

fn update_list(array: &mut toml_edit::Array, items: &[Value], is_ordered: bool) {
    let first_prefix = array
        .get(0)
        .and_then(|first| first.decor().prefix())
        .cloned();
    let line_start = first_prefix
        .as_ref()
        .and_then(|prefix| prefix.as_str()?.rsplit_once('\n'))
        .map(|(_, indent)| format!("\n{indent}"));
    array.retain(|old| items.iter().any(|item| item.as_str() == old.as_str()));
    for item in items {
        if !array.iter().any(|old| old.as_str() == item.as_str()) {
            // A comment after the last item stays on that item's line.
            let trailing = array.trailing().as_str().unwrap_or_default().to_owned();
            let (remark, rest) = trailing.split_at(trailing.rfind('\n').unwrap_or(0));
            let gap = line_start
                .as_deref()
                .unwrap_or(if remark.is_empty() { " " } else { "\n" });
            array
                .push_formatted(convert(item).decorated(format!("{}{gap}", remark.trim_end()), ""));
            array.set_trailing(rest);
        }
    }
    // In a list of arguments the order counts, and an item may come twice.
    if !array
        .iter()
        .map(toml_edit::Value::as_str)
        .eq(items.iter().map(Value::as_str))
        && is_ordered
    {
        array.clear();
        array.extend(items.iter().map(convert));
    }
    if let Some(first) = array.get_mut(0)
        && line_start.is_none()
    {
        first
            .decor_mut()
            .set_prefix(first_prefix.unwrap_or_default());
    }
}

fn convert(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().unwrap_or(i64::MAX).into(),
        Value::String(text) => text.into(),
        // One table to a line, for the sake of diffs.
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let mut array: toml_edit::Array = items
                .iter()
                .map(|item| convert(item).decorated("\n  ", ""))
                .collect();
            array.set_trailing_comma(true);
            array.set_trailing("\n");
            array.into()
        }
        Value::Array(items) => items.iter().map(convert).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| (key, convert(value)))
            .collect(),
        Value::Null => "".into(),
    }
}
