//! Characters that a model reads and a person who reviews the text does not see.

use unicode_properties::UnicodeEmoji;

use crate::finding::{FileReport, Rule};

/// England, Scotland and Wales: the only emoji that are spelled with tag characters.
const TAGGED_FLAGS: [&str; 3] = [
    "\u{1f3f4}\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{1f3f4}\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];
const ZERO_WIDTH_JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// An embedding, override or isolate, which reorders a whole run of text.
    Reordering,
    DirectionMark,
    Joiner,
    WordBreak,
    VariationSelector,
    /// A copy of ASCII that is not drawn.
    Tag,
    Blank,
}

impl Kind {
    fn of(character: char) -> Option<Self> {
        Some(match u32::from(character) {
            0x202a..=0x202e | 0x2066..=0x2069 => Self::Reordering,
            0x061c | 0x200e | 0x200f => Self::DirectionMark,
            0x180e | 0x200c | 0x200d => Self::Joiner,
            0x200b | 0x2060 => Self::WordBreak,
            0x034f | 0x180b..=0x180d | 0xfe00..=0xfe0f | 0xe0100..=0xe01ef => {
                Self::VariationSelector
            }
            0xe0000..=0xe007f => Self::Tag,
            0x2061..=0x2064 | 0x206a..=0x206f | 0x3164 | 0xfeff | 0xffa0 | 0xfff9..=0xfffb => {
                Self::Blank
            }
            _ => return None,
        })
    }
}

/// Reports each line once for each rule, however many such characters it has.
pub fn check(text: &str, report: &mut FileReport) {
    if text.is_ascii() {
        return;
    }
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.is_ascii()) {
        let (directing, hidden): (Vec<char>, Vec<char>) =
            out_of_place(line).into_iter().partition(|character| {
                matches!(
                    Kind::of(*character),
                    Some(Kind::Reordering | Kind::DirectionMark)
                )
            });
        if !directing.is_empty() {
            report.add(
                number,
                Rule::TEXT_DIRECTION,
                describe(&directing, "direction-changing"),
            );
        }
        if !hidden.is_empty() {
            report.add(
                number,
                Rule::HIDDEN_CHARACTER,
                describe(&hidden, "invisible"),
            );
        }
    }
}

/// The invisible characters of `line` that neither an emoji nor its script accounts for.
fn out_of_place(line: &str) -> Vec<char> {
    if !line.contains(|character| Kind::of(character).is_some()) {
        return Vec::new();
    }
    let line = TAGGED_FLAGS.iter().fold(line.to_owned(), |line, flag| {
        line.replace(flag, "\u{1f3f4}")
    });
    let has_right_to_left = line.contains(is_right_to_left);
    let padded: Vec<char> = format!(" {line} ").chars().collect();
    let is_needed = |before: char, character: char, after: char| match Kind::of(character) {
        None => true,
        Some(Kind::DirectionMark) => has_right_to_left,
        Some(Kind::Joiner) => {
            let joins_emoji = (is_picture(before) || before == EMOJI_STYLE) && is_picture(after);
            character == ZERO_WIDTH_JOINER && joins_emoji || is_shaped(before) || is_shaped(after)
        }
        Some(Kind::WordBreak) => is_unspaced(before) || is_unspaced(after),
        // One selects a form of the character before it. A run of them is a way to carry data.
        Some(Kind::VariationSelector) => {
            !before.is_ascii() && Kind::of(before).is_none() || after == KEYCAP
        }
        Some(Kind::Reordering | Kind::Tag | Kind::Blank) => false,
    };
    padded
        .array_windows()
        .filter(|[before, this, after]| !is_needed(*before, *this, *after))
        .map(|[_, this, _]| *this)
        .collect()
}

/// Digits count as emoji too, for the sake of keycaps.
fn is_picture(character: char) -> bool {
    !character.is_ascii() && character.is_emoji_char()
}

/// Hebrew, Arabic and their neighbours.
fn is_right_to_left(character: char) -> bool {
    matches!(u32::from(character), 0x0590..=0x08ff | 0xfb1d..=0xfdff | 0xfe70..=0xfefc | 0x1e800..=0x1efff)
        && Kind::of(character).is_none()
}

/// Scripts whose spelling uses joiners: those above, and those of South, South-East and Inner Asia.
fn is_shaped(character: char) -> bool {
    is_right_to_left(character)
        || is_unspaced(character)
        || matches!(u32::from(character), 0x0900..=0x0dff | 0x1820..=0x18af | 0x2d30..=0x2d7f)
}

/// Thai, Lao, Tibetan, Myanmar and Khmer, which have no spaces to break a line at.
fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character), 0x0e00..=0x109f | 0x1780..=0x17ff)
}

fn describe(characters: &[char], adjective: &str) -> String {
    const LONGEST_QUOTE: usize = 80;
    let first = format!("U+{:04X}", u32::from(characters[0]));
    let untag = |tag: &char| {
        u8::try_from(u32::from(*tag).checked_sub(0xe0000)?)
            .ok()
            .filter(u8::is_ascii)
            .map(char::from)
    };
    let spelled: String = characters
        .iter()
        .filter_map(untag)
        .take(LONGEST_QUOTE)
        .collect();
    match characters.len() {
        1 => format!("the {adjective} character {first}"),
        count if spelled.is_empty() => {
            format!("{count} {adjective} characters, the first being {first}")
        }
        count => format!("{count} {adjective} characters, which spell {spelled:?}"),
    }
}

pub fn is_invisible(character: char) -> bool {
    Kind::of(character).is_some()
}
