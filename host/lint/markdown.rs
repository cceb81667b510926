//! The parts of a Markdown file that refer to something: its links and its code, with their lines.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::bundle::skill;

#[derive(Debug, PartialEq)]
pub struct Piece {
    /// In the file, from 1.
    pub line: usize,
    pub kind: Kind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// The destination of a link or an image.
    Link,
    CodeSpan,
    /// One line of a fenced or indented block.
    CodeLine,
}

/// In the file's order. Frontmatter is passed over.
pub fn pieces(file: &str) -> Vec<Piece> {
    let body = skill::split(file).map_or(file, |(_, body)| body);
    let lines = Lines::of(file);
    let (mut pieces, mut in_block) = (Vec::new(), false);
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        let line = lines.at(file.len() - body.len() + range.start);
        let mut push = |line, kind, text: &str| pieces.push(Piece { line, kind, text: text.into() });
        match event {
            Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => push(line, Kind::Link, &dest_url),
            Event::Code(code) => push(line, Kind::CodeSpan, &code),
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(code) if in_block => {
                code.lines().zip(line..).for_each(|(code, line)| push(line, Kind::CodeLine, code));
            }
            _ => {}
        }
    }
    pieces
}

/// Turns a parser's byte offsets into line numbers.
pub struct Lines {
    ends: Vec<usize>,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        Self { ends: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    pub fn at(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end < offset) + 1
    }
}
