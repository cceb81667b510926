//! JSON spelled as JavaScript spells it, which is what stored hashes and signatures are made of.

use serde_json::Value;

/// Compact, with keys sorted at every depth.
pub fn sorted(value: &Value) -> String {
    let mut text = String::new();
    write(value, true, &mut text);
    text
}

/// Compact, with keys in their own order.
pub fn as_stored(value: &Value) -> String {
    let mut text = String::new();
    write(value, false, &mut text);
    text
}

fn write(value: &Value, sorts: bool, text: &mut String) {
    let comma = |index: usize| if index == 0 { "" } else { "," };
    match value {
        Value::Number(number) => {
            text.push_str(ryu_js::Buffer::new().format(number.as_f64().unwrap_or_default()))
        }
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(comma(index));
                write(item, sorts, text);
            }
            text.push(']');
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            if sorts {
                members.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
            }
            members.sort_by_key(|(key, _)| array_index(key).unwrap_or(u32::MAX));
            text.push('{');
            for (index, (key, member)) in members.into_iter().enumerate() {
                text.push_str(&format!("{}{}:", comma(index), Value::from(key.as_str())));
                write(member, sorts, text);
            }
            text.push('}');
        }
        _ => text.push_str(&value.to_string()),
    }
}

/// JavaScript lists such keys first and by value, in whatever order they were added.
fn array_index(key: &str) -> Option<u32> {
    key.parse()
        .ok()
        .filter(|index: &u32| index.to_string() == key)
}

#[cfg(test)]
mod tests {
    #[test]
    fn spells_as_javascript_does() {
        for (json, expected) in [
            (
                r#"{"a": 1.0, "10": -0.0, "2": 1e21, "02": 1e-7}"#,
                r#"{"2":1e+21,"10":0,"02":1e-7,"a":1}"#,
            ),
            (
                r#"{"\uff5e": ["\u00e9\n"], "\ud83d\ude00": {"b": null, "a": true}}"#,
                r#"{"😀":{"a":true,"b":null},"～":["é\n"]}"#,
            ),
        ] {
            assert_eq!(
                super::sorted(&serde_json::from_str(json).unwrap()),
                expected
            );
        }
    }
}
