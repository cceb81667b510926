//! The prompt inside a command, whatever the file's format.

use super::Hazard;
use crate::{Mode, Skill};

/// How skills spell the place of the user's arguments.
const ARGUMENTS: &str = "$ARGUMENTS";
const SUMMARY_BYTES: usize = 600;

/// Writes the prompt for `skill`, in which only `placeholder` is live.
pub(super) fn prompt(
    skill: &Skill,
    mode: Mode,
    placeholder: Option<&str>,
    hazards: &[Hazard],
) -> String {
    let Skill { title, folder, .. } = skill;
    let base =
        format!("Base folder of this skill: `{folder}`\nRelative paths in the skill start there.");
    let body = skill.body.trim_matches('\n');
    let plain = match mode {
        _ if skill.stands_alone => body.to_owned(),
        Mode::Wrapper => format!("Invoke the `{title}` skill.\n\n{}", summary(skill)),
        Mode::Inline => format!("{base}\n\n{body}"),
        Mode::Execution => {
            format!("Carry out the steps below now. Do not just describe them.\n\n{base}\n\n{body}")
        }
    };

    let pieces: Vec<&str> = plain.trim_end().split(ARGUMENTS).collect();
    let inert: Vec<String> = pieces
        .iter()
        .map(|piece| disarm(piece, placeholder, hazards))
        .collect();
    let mut prompt = inert.join(placeholder.unwrap_or("the user's request"));
    if mode != Mode::Wrapper && !skill.stands_alone && inert != pieces {
        prompt += &format!(
            "\n\n(Some symbols above were escaped so that they stay text. `{folder}/SKILL.md` has the exact spelling.)"
        );
    }
    if let (Some(placeholder), [_]) = (placeholder, pieces.as_slice()) {
        prompt += &format!("\n\n{placeholder}");
    }
    let spanning = hazards.iter().filter(|hazard| hazard.spans_placeholder());
    spanning.fold(prompt + "\n", |text, hazard| hazard.disarm(&text))
}

fn disarm(text: &str, placeholder: Option<&str>, hazards: &[Hazard]) -> String {
    let text = hazards
        .iter()
        .fold(text.to_owned(), |text, hazard| hazard.disarm(&text));
    // A skill that quotes this agent's placeholder does not mean the user's arguments.
    match placeholder.and_then(|placeholder| Some((placeholder, placeholder.split_at_checked(1)?)))
    {
        Some((placeholder, (first, rest))) if !hazards.contains(&Hazard::Handlebars) => {
            text.replace(placeholder, &format!("{first} {rest}"))
        }
        _ => text,
    }
}

/// The first paragraphs of prose, or the description if the skill opens with none.
fn summary(skill: &Skill) -> String {
    let is_heading = |line: &str| line.starts_with('#');
    let is_markup = |line: &str| {
        ["```", "~~~", "<", "|", "---"]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    let opening = skill
        .body
        .lines()
        .skip_while(|line| line.trim().is_empty() || is_heading(line));
    let mut summary = String::new();
    for line in opening.take_while(|line| !is_heading(line) && !is_markup(line)) {
        summary.extend([line, "\n"]);
        if summary.len() > SUMMARY_BYTES {
            break;
        }
    }
    if summary.is_empty() {
        summary.clone_from(&skill.description);
    }
    if summary.len() <= SUMMARY_BYTES {
        return summary;
    }
    let head = &summary[..summary.floor_char_boundary(SUMMARY_BYTES)];
    match head.rfind("\n\n") {
        Some(paragraph_end) => head[..paragraph_end].to_owned(),
        None => format!("{} …", &head[..head.rfind(' ').unwrap_or(head.len())]),
    }
}
