//! Edits between brackets, in JSON and in TOML's inline values.
//!
//! [`append`] only inserts bytes, and [`remove`] takes out exactly those, so that the one undoes
//! the other whatever the user's layout.

use std::ops::Range;

use super::tree::Node;

/// Either ends a line comment.
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// The file's own line end.
pub(super) fn newline(text: &str) -> &'static str {
    match text.find('\n') {
        Some(end) if text[..end].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// The whitespace that opens the line on which `offset` stands.
pub(super) fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The commas and comments of a stretch that holds no value.
#[derive(Default)]
struct Gap {
    comma: Option<usize>,
    comments: Vec<Range<usize>>,
}

fn scan(text: &str, range: Range<usize>) -> Gap {
    let mut gap = Gap::default();
    let mut offset = range.start;
    while let Some(skipped) = text[offset..range.end].find([',', '/', '#', '"', '\'']) {
        offset += skipped;
        let rest = &text[offset..range.end];
        let length = match rest.as_bytes() {
            [b',', ..] => {
                gap.comma = Some(offset);
                1
            }
            // Between a member's span and its value stands its key.
            [quote @ (b'"' | b'\''), ..] => quoted_length(rest, *quote),
            _ => {
                let length = match rest.strip_prefix("/*") {
                    Some(inside) => inside.find("*/").map_or(rest.len(), |end| end + 4),
                    None => rest.find(LINE_ENDS).unwrap_or(rest.len()),
                };
                gap.comments.push(offset..offset + length);
                length
            }
        };
        offset += length;
    }
    gap
}

fn quoted_length(text: &str, quote: u8) -> usize {
    let mut escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let closes = byte == quote && !escaped;
        escaped = quote == b'"' && byte == b'\\' && !escaped;
        closes
    });
    end.map_or(text.len(), |end| end + 2)
}

fn is_line_comment(comment: &str) -> bool {
    !comment.starts_with("/*")
}

/// The comments anywhere within `node`.
pub(super) fn comments<'t>(text: &'t str, node: &Node) -> Vec<&'t str> {
    let Some(brackets) = node.brackets() else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let mut start = node.span.start;
    let between = |range| {
        scan(text, range)
            .comments
            .into_iter()
            .map(|comment| &text[comment])
    };
    for child in &node.children {
        found.extend(between(start..child.span.start.max(start)));
        found.extend(comments(text, child));
        start = child.span.end.max(start);
    }
    found.extend(between(start..brackets.end));
    found
}

/// Adds an item at the end of `container`. `render` gets the indentation of the item's line, or
/// `None` if it shares a line. An empty container is opened up if `indent_step` is given.
pub(super) fn append(
    text: &mut String,
    container: &Node,
    indent_step: Option<&str>,
    render: impl FnOnce(Option<&str>) -> String,
) {
    let Some(brackets) = container.brackets() else {
        return;
    };
    let (inside, close) = (brackets.start + 1, brackets.end - 1);
    let last = container.children.iter().max_by_key(|child| child.span.end);
    let content_end = last.map_or(inside, |last| last.span.end);
    let gap = scan(text, content_end..close);
    let after_comma = gap.comma.map_or(content_end, |comma| comma + 1);
    let at = gap
        .comments
        .last()
        .map_or(after_comma, |comment| comment.end.max(after_comma));

    let newline = newline(text);
    let outer = indentation(text, brackets.start);
    let opens_up = indent_step.is_some() && at == inside && !text[at..close].contains(LINE_ENDS);
    let mut insertion = if opens_up || text[at..close].contains(LINE_ENDS) {
        let indent = match last.filter(|last| text[inside..last.span.start].contains('\n')) {
            Some(last) => indentation(text, last.span.start).to_owned(),
            None => format!("{outer}{}", indent_step.unwrap_or("  ")),
        };
        format!("{newline}{indent}{}", render(Some(&indent)))
    } else {
        format!("{}{}", if at == inside { "" } else { " " }, render(None))
    };
    if gap.comma.is_some() {
        insertion.push(',');
    }
    if opens_up {
        insertion.extend([newline, outer]);
    }
    text.insert_str(at, &insertion);
    if last.is_some() && gap.comma.is_none() {
        text.insert(content_end, ',');
    }
}

/// Takes `item` out of `container`, with its comma and the space before it. Comments stay.
pub(super) fn remove(text: &mut String, container: &Node, item: &Node) {
    let Some(brackets) = container.brackets() else {
        return;
    };
    let spans = || container.children.iter().map(|child| &child.span);
    let previous_end = spans()
        .map(|span| span.end)
        .filter(|end| *end <= item.span.start)
        .max();
    let next_start = spans()
        .map(|span| span.start)
        .filter(|start| *start >= item.span.end)
        .min();
    let before = scan(
        text,
        previous_end.unwrap_or(brackets.start + 1)..item.span.start,
    );
    let after = scan(text, item.span.end..next_start.unwrap_or(brackets.end - 1));

    let newline = newline(text);
    let line_start = format!("{newline}{}", indentation(text, item.span.start));
    let kept: String = comments(text, item)
        .iter()
        .map(|comment| format!("{comment}{line_start}"))
        .collect();
    if let Some(comma) = after.comma {
        text.remove(comma);
    }
    let after_comma = before.comma.map_or(0, |comma| comma + 1);
    let after_comment = before.comments.last().map_or(0, |comment| comment.end);
    let start = after_comma
        .max(after_comment)
        .max(previous_end.unwrap_or(brackets.start + 1));
    // Without its line break, a line comment would swallow whatever follows the item.
    let ends_line_comment = before
        .comments
        .last()
        .is_some_and(|comment| comment.end == start && is_line_comment(&text[comment.clone()]))
        && !text[item.span.end..].starts_with(LINE_ENDS);
    let start = if ends_line_comment || !kept.is_empty() {
        item.span.start
    } else {
        start
    };
    text.replace_range(start..item.span.end, &kept);
    if let (None, Some(comma)) = (after.comma, before.comma) {
        text.remove(comma);
    }
}
