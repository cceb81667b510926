//! Small edits to a JSON file of the user's, which leave the rest of its text alone.

use adlc_base::{Error, Result};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

pub fn edit(text: &str, change: impl FnOnce(CstObject)) -> Result<String> {
    let json = text.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(json, &Default::default()).map_err(Error::new)?;
    change(
        root.object_value_or_create()
            .ok_or_else(|| Error::new("it must hold an object"))?,
    );
    Ok(format!("{}{root}", &text[..text.len() - json.len()]))
}

/// Sets the field at `path`, unless it is set.
pub fn with_default(text: &str, path: &[&str], value: &Value) -> Result<String> {
    edit(text, |root| {
        let Some((key, parents)) = path.split_last() else {
            return;
        };
        let object = parents
            .iter()
            .fold(root, |object, key| object.object_value_or_set(key));
        match object.get(key) {
            Some(field)
                if field
                    .value()
                    .is_some_and(|value| value.as_null_keyword().is_some()) =>
            {
                field.set_value(input(value))
            }
            Some(_) => {}
            None => _ = object.append(key, input(value)),
        }
    })
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}
