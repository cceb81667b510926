//! The parts of a Markdown file that refer to something: its links and its code, with their lines.

use adlc_bundle::skill;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

const SHELLS: [&str; 5] = ["sh", "bash", "shell", "zsh", "console"];

#[derive(Debug, PartialEq)]
pub struct Piece {
    /// Its line in the file, from 1.
    pub line: usize,
    pub kind: Kind,
    pub text: String,
    /// The words of its sentence, and of any that leads up to its list or block with a colon.
    pub prose: String,
    /// The last one before it.
    pub heading: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// The destination of a link or an image.
    Link,
    CodeSpan,
    /// One line of a block for a shell, on which a command starts.
    ShellLine,
    /// Any other line of a fenced or indented block.
    CodeLine,
}

/// In the file's order. Frontmatter is passed over.
pub fn pieces(file: &str) -> Vec<Piece> {
    let body = skill::split(file).map_or(file, |(_, body)| body);
    let lines = Lines::of(file);
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        reader.take(event, lines.at(file.len() - body.len() + range.start));
    }
    reader.pieces
}

#[derive(Default)]
struct Reader {
    pieces: Vec<Piece>,
    /// How many of them have their prose.
    settled: usize,
    heading: String,
    sentence: String,
    lead_in: String,
    block: Option<Block>,
}

/// A block of code that is being read.
struct Block {
    language: String,
    /// The lines so far of a command that is not over.
    unfinished: String,
    /// The word that ends the here-document that is open.
    terminator: Option<String>,
}

impl Reader {
    fn take(&mut self, event: Event, line: usize) {
        match event {
            Event::Start(Tag::Link {
                link_type: LinkType::Email,
                ..
            }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.push(line, Kind::Link, &dest_url)
            }
            Event::Code(code) => self.push(line, Kind::CodeSpan, &code),
            Event::Start(Tag::CodeBlock(kind)) => {
                self.end_sentence();
                let info = if let CodeBlockKind::Fenced(info) = &kind {
                    &**info
                } else {
                    ""
                };
                let language = info.split_whitespace().next().unwrap_or_default().into();
                self.block = Some(Block {
                    language,
                    unfinished: String::new(),
                    terminator: None,
                });
            }
            Event::End(TagEnd::CodeBlock) => {
                self.block = None;
                self.end_sentence();
                self.lead_in.clear();
            }
            Event::Text(text) => match self.block.take() {
                Some(mut block) => {
                    for (code, line) in text.lines().zip(line..) {
                        self.push(line, block.kind_of(code), code);
                    }
                    // A block's comments say what it is, as prose does.
                    self.sentence.extend(
                        text.lines()
                            .filter(|line| line.trim_start().starts_with("# ")),
                    );
                    self.block = Some(block);
                }
                None => self.add_words(&text),
            },
            Event::SoftBreak => self.add_words(" "),
            Event::End(TagEnd::Heading(_)) => {
                self.heading.clone_from(&self.sentence);
                self.end_sentence();
                self.lead_in.clear();
            }
            Event::Start(Tag::List(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow | TagEnd::TableHead) => {
                self.end_sentence()
            }
            Event::End(TagEnd::List(_) | TagEnd::Table) => self.lead_in.clear(),
            _ => {}
        }
    }

    fn push(&mut self, line: usize, kind: Kind, text: &str) {
        self.pieces.push(Piece {
            line,
            kind,
            text: text.into(),
            prose: String::new(),
            heading: self.heading.clone(),
        });
    }

    fn add_words(&mut self, text: &str) {
        for word in text.split_inclusive(' ') {
            self.sentence += word;
            if self.sentence.ends_with(". ") && !self.sentence.ends_with("e.g. ") {
                self.end_sentence();
            }
        }
    }

    fn end_sentence(&mut self) {
        let sentence = std::mem::take(&mut self.sentence);
        // A paragraph without a full stop would otherwise be copied once for each of its pieces.
        let prose = format!("{} {:.2000}", self.lead_in, sentence);
        for piece in self.pieces[self.settled..].iter_mut() {
            piece.prose.clone_from(&prose);
        }
        self.settled = self.pieces.len();
        if sentence.trim_end().ends_with(':') {
            self.lead_in = format!("{sentence:.2000}");
        }
    }
}

impl Block {
    fn kind_of(&mut self, line: &str) -> Kind {
        if let Some(terminator) = &self.terminator {
            self.terminator = Some(terminator.clone()).filter(|word| word != line.trim());
            return Kind::CodeLine;
        }
        let starts =
            self.unfinished.is_empty() && (self.language != "console" || line.starts_with("$ "));
        if !SHELLS.contains(&self.language.as_str()) {
            return Kind::CodeLine;
        }
        self.unfinished += &format!("{line}\n");
        if !line.ends_with('\\') && shlex::split(&self.unfinished).is_some()
            || self.unfinished.len() > 10_000
        {
            self.unfinished.clear();
        }
        let opened = line
            .split_once("<<")
            .map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"']));
        let word = opened.and_then(|rest| {
            rest.split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        });
        self.terminator = word.filter(|word| !word.is_empty()).map(String::from);
        if starts {
            Kind::ShellLine
        } else {
            Kind::CodeLine
        }
    }
}

/// Turns a parser's byte offsets into line numbers.
pub struct Lines {
    ends: Vec<usize>,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        Self {
            ends: text.match_indices('\n').map(|(offset, _)| offset).collect(),
        }
    }

    pub fn at(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end < offset) + 1
    }
}
