//! Takes the JSON out of a model's answer.

use adlc_base::{Result, err, text};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The answer is JSON, or has it in one fenced block. Of several, any might be only a quotation.
pub fn parse<T: DeserializeOwned>(answer: &str) -> Result<T> {
    let useless = |why: &dyn std::fmt::Display| {
        err!(
            "the model's answer is of no use: {why}: {}",
            text::quoted(&text::excerpt(answer, 160))
        )
    };
    let json = text::parse_json::<Value>(answer).or_else(|_| {
        let mut found: Vec<Value> = fenced(answer)
            .iter()
            .filter_map(|block| text::parse_json(block).ok())
            .collect();
        found.dedup();
        match found.len() {
            0 => Err(useless(&"it is not JSON")),
            1 => Ok(found.remove(0)),
            _ => Err(useless(&"it has several blocks of JSON")),
        }
    })?;
    // serde would fill a struct from a list, and take `[[]]` for an object with nothing to report.
    if json
        .as_array()
        .is_some_and(|items| items.iter().any(Value::is_array))
    {
        return Err(useless(&"it is a list of lists"));
    }
    T::deserialize(json).map_err(|cause| useless(&cause))
}

fn fenced(markdown: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => open = Some(String::new()),
            Event::Text(text) => open.iter_mut().for_each(|block| block.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}
