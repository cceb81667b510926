//! Command files in Markdown, TOML and YAML.

use super::{Hazard, body, quote};
use crate::{CommandRequest, CommandSupport, File, Mode, Place};

/// A frontmatter field that some agents read besides `description`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// `name`, with the command's name.
    Name,
    /// `argument-hint`, if the skill has one.
    ArgumentHint,
    /// `disable-model-invocation`, if the skill is user-invoked.
    DisableModelInvocation,
    /// A line of YAML that is the same in every command.
    Line(&'static str),
}

#[derive(Debug, Clone, Copy)]
enum Format {
    Markdown,
    Plain,
    Toml,
    Recipe,
}

/// The slash-command half of an [`Agent`](super::Agent).
#[derive(Debug, Clone)]
#[must_use]
pub struct Commands {
    support: CommandSupport,
    format: Format,
    extension: &'static str,
    placeholder: Option<&'static str>,
    fields: Vec<Field>,
    hazards: Vec<Hazard>,
    dots: bool,
    reserved: &'static [&'static str],
    most_characters: Option<usize>,
}

impl Commands {
    /// `NAME.md` with YAML frontmatter, and `$ARGUMENTS` for the arguments.
    pub fn markdown(folder: Place) -> Self {
        Self::new(folder, Format::Markdown, "markdown", "md").placeholder("$ARGUMENTS")
    }

    /// `NAME.md` with no frontmatter and no placeholder.
    pub fn plain(folder: Place) -> Self {
        Self::new(folder, Format::Plain, "markdown", "md")
    }

    /// `NAME.toml` with `description` and `prompt`, and `{{args}}` for the arguments.
    pub fn toml(folder: Place) -> Self {
        Self::new(folder, Format::Toml, "toml", "toml").placeholder("{{args}}")
    }

    /// `NAME.yaml`, a Jinja-templated recipe with one optional parameter.
    pub fn recipe(folder: Place) -> Self {
        Self::new(folder, Format::Recipe, "yaml", "yaml").placeholder("{{ args }}").hazards(&[Hazard::Jinja])
    }

    fn new(folder: Place, format: Format, format_name: &str, extension: &'static str) -> Self {
        let support = CommandSupport {
            folder,
            format: format_name.into(),
            user_invoked_mode: Mode::Execution,
            call: "/{name}".into(),
            ..CommandSupport::default()
        };
        let (fields, hazards) = (Vec::new(), Vec::new());
        Self {
            support,
            format,
            extension,
            placeholder: None,
            fields,
            hazards,
            dots: true,
            reserved: &[],
            most_characters: None,
        }
    }

    /// Sets what follows the first dot after the command's name.
    pub fn extension(self, extension: &'static str) -> Self {
        Self { extension, ..self }
    }

    /// Sets what the agent replaces with the user's arguments.
    pub fn placeholder(self, placeholder: &'static str) -> Self {
        Self { placeholder: Some(placeholder), ..self }
    }

    /// The agent has no placeholder.
    pub fn without_placeholder(self) -> Self {
        Self { placeholder: None, ..self }
    }

    /// Adds frontmatter fields.
    pub fn fields(mut self, fields: &[Field]) -> Self {
        self.fields.extend(fields);
        self
    }

    /// Adds the syntax that the agent would execute or expand.
    pub fn hazards(mut self, hazards: &[Hazard]) -> Self {
        self.hazards.extend(hazards);
        self
    }

    /// The agent forbids dots in a command's name, so hyphens are used.
    pub fn without_dots(self) -> Self {
        Self { dots: false, ..self }
    }

    /// Names that a command must not have. Such a skill's command is called `NAME-skill`.
    pub fn reserved(self, reserved: &'static [&'static str]) -> Self {
        Self { reserved, ..self }
    }

    /// The agent takes no longer file, so a longer skill's command points at its `SKILL.md`.
    pub fn at_most(self, characters: usize) -> Self {
        Self { most_characters: Some(characters), ..self }
    }

    /// Makes wrapper the default mode, for an agent whose model can load skills.
    pub fn wrappers(mut self) -> Self {
        self.support.mode = Mode::Wrapper;
        self
    }

    /// The model can load even a user-invoked skill, so its command may stay a wrapper.
    pub fn wrapping_user_invoked_skills(mut self) -> Self {
        self.support.user_invoked_mode = Mode::Wrapper;
        self
    }

    /// Sets how a user calls a command. The default is `/{name}`.
    pub fn call(mut self, call: &str) -> Self {
        self.support.call = call.into();
        self
    }

    /// Writes commands only on request, and gives the user this reason.
    pub fn unwanted_because(mut self, reason: &str) -> Self {
        self.support.unwanted_because = Some(reason.into());
        self
    }

    /// As [`unwanted_because`](Self::unwanted_because), but a command that has no skill is written.
    pub fn unwanted_beside_skill(mut self, reason: &str) -> Self {
        self.support.unwanted_only_beside_skill = true;
        self.unwanted_because(reason)
    }

    /// Sets [`CommandSupport::needs_skill`].
    pub fn needing_skill(mut self) -> Self {
        self.support.needs_skill = true;
        self
    }

    /// Adds a folder that the agent no longer reads.
    pub fn former_folder(mut self, folder: Place) -> Self {
        self.support.former_folders.push(folder);
        self
    }

    /// These commands as a description lists them.
    pub fn support(&self) -> CommandSupport {
        self.support.clone()
    }

    /// Renders one command.
    pub fn render(&self, request: &CommandRequest) -> File {
        let file = self.render_whole(request);
        let fits = self.most_characters.is_none_or(|most| file.text.encode_utf16().count() <= most);
        // One that stands alone has no `SKILL.md` to point at.
        if fits || request.skill.stands_alone {
            return file;
        }
        let mut pointer = request.clone();
        pointer.skill.body = format!("Read all of `{}/SKILL.md`, and do as it says.", request.skill.folder);
        self.render_whole(&pointer)
    }

    fn render_whole(&self, request: &CommandRequest) -> File {
        let CommandRequest { skill, marker, .. } = request;
        let name = self.name(request);
        let prompt = body::prompt(skill, request.mode, self.placeholder, &self.hazards);
        let description = quote::string(&skill.description);
        let text = match self.format {
            Format::Markdown => {
                let fields = self.frontmatter(&name, request);
                format!("---\ndescription: {description}\n{fields}---\n\n<!-- {marker} -->\n\n{prompt}")
            }
            Format::Plain => {
                let lead = self.hazards.iter().fold(skill.description.clone(), |text, hazard| hazard.disarm(&text));
                format!("<!-- {marker} -->\n\n{lead}\n\n{prompt}")
            }
            Format::Toml => {
                format!("# {marker}\ndescription = {description}\nprompt = {}\n", quote::toml_block(&prompt))
            }
            Format::Recipe => format!(
                "# {marker}\nversion: 1.0.0\ntitle: {}\ndescription: {description}\n{RECIPE_PARAMETERS}prompt: {}",
                quote::string(&name),
                quote::yaml_block(&prompt),
            ),
        };
        File::new(format!("{name}.{}", self.extension), text)
    }

    fn name(&self, request: &CommandRequest) -> String {
        let name = match &request.prefix {
            Some(prefix) => format!("{prefix}.{}", request.skill.name),
            None if self.reserved.contains(&request.skill.name.as_str()) => format!("{}-skill", request.skill.name),
            None => request.skill.name.clone(),
        };
        if self.dots { name } else { name.replace('.', "-") }
    }

    fn frontmatter(&self, name: &str, CommandRequest { skill, .. }: &CommandRequest) -> String {
        let line = |field: &Field| match field {
            Field::Name => Some(format!("name: {}\n", quote::string(name))),
            Field::ArgumentHint => Some(format!("argument-hint: {}\n", quote::string(skill.argument_hint.as_ref()?))),
            Field::DisableModelInvocation => skill.user_invoked.then(|| "disable-model-invocation: true\n".into()),
            Field::Line(line) => Some(format!("{line}\n")),
        };
        self.fields.iter().filter_map(line).collect()
    }
}

/// A recipe's parameters must match its template's variables, and an optional one needs a default.
const RECIPE_PARAMETERS: &str = "\
parameters:
  - key: args
    input_type: string
    requirement: optional
    default: ''
    description: What the user typed after the command
";
