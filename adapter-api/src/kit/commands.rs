//! Command files in Markdown, TOML and YAML.

use serde::Deserialize;

use super::{Hazard, body};
use crate::{CommandRequest, CommandSupport, File, Mode, Place, quote};

/// A frontmatter field that some agents read besides `description`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Field {
    /// `name`, with the command's name.
    Name,
    /// `argument-hint`, if the skill has one.
    ArgumentHint,
    /// `disable-model-invocation`, if the skill is user-invoked.
    DisableModelInvocation,
    /// A line of YAML that is the same in every command.
    #[serde(skip)]
    Line(Yaml),
}

/// A line of YAML. Under this name, serde does not try to borrow it from a file.
type Yaml = &'static str;

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum Format {
    /// `NAME.md` with YAML frontmatter, and `$ARGUMENTS` for the arguments.
    #[default]
    Markdown,
    /// `NAME.md` with no frontmatter and no placeholder.
    Plain,
    /// `NAME.toml` with `description` and `prompt`, and `{{args}}` for the arguments.
    Toml,
    /// `NAME.yaml`, a Jinja-templated recipe with one optional parameter.
    Recipe,
}

/// An agent's slash commands.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Commands {
    /// Where the files go. With none, the user must name a folder.
    folder: Place,
    /// Folders that the agent no longer reads.
    former_folders: Vec<Place>,
    format: Format,
    /// What follows the first dot after a command's name, if not the format's own.
    extension: Option<String>,
    /// What the agent replaces with the user's arguments, if not the format's own. Empty is none.
    placeholder: Option<String>,
    fields: Vec<Field>,
    /// A line of YAML that ends every command's frontmatter.
    frontmatter: Option<String>,
    /// All syntax that the agent would execute or expand in a command's body.
    hazards: Vec<Hazard>,
    /// The agent forbids dots in a command's name, so hyphens are used.
    no_dots: bool,
    /// Names that a command must not have. Such a skill's command is called `NAME-skill`.
    reserved: Vec<String>,
    /// The longest file that the agent takes. A longer skill's command points at its `SKILL.md`.
    most_characters: Option<usize>,
    /// The mode to use when the user names none.
    mode: Mode,
    /// What a wrapper becomes when the model may not load its skill. The default is `execution`.
    user_invoked_mode: Option<Mode>,
    /// How a user calls a command. The default is `/{name}`.
    call: Option<String>,
    /// Why commands are only written on request.
    unwanted_because: Option<String>,
    /// That reason holds only where the agent also sees a skill of the command's name.
    unwanted_only_beside_skill: bool,
    /// Some of the agent's interfaces ignore commands, so one that stands alone also becomes a skill.
    needs_skill: bool,
}

impl Commands {
    /// `NAME.md` with YAML frontmatter, and `$ARGUMENTS` for the arguments.
    pub fn markdown(folder: Place) -> Self {
        Self {
            folder,
            ..Self::default()
        }
    }

    /// `NAME.md` with no frontmatter and no placeholder.
    pub fn plain(folder: Place) -> Self {
        Self {
            format: Format::Plain,
            ..Self::markdown(folder)
        }
    }

    /// `NAME.toml` with `description` and `prompt`, and `{{args}}` for the arguments.
    pub fn toml(folder: Place) -> Self {
        Self {
            format: Format::Toml,
            ..Self::markdown(folder)
        }
    }

    /// `NAME.yaml`, a Jinja-templated recipe with one optional parameter.
    pub fn recipe(folder: Place) -> Self {
        Self {
            format: Format::Recipe,
            ..Self::markdown(folder)
        }
        .hazards(&[Hazard::Jinja])
    }

    /// Sets what follows the first dot after the command's name.
    pub fn extension(mut self, extension: &'static str) -> Self {
        self.extension = Some(extension.into());
        self
    }

    /// Sets what the agent replaces with the user's arguments.
    pub fn placeholder(mut self, placeholder: &'static str) -> Self {
        self.placeholder = Some(placeholder.into());
        self
    }

    /// The agent has no placeholder.
    pub fn without_placeholder(self) -> Self {
        self.placeholder("")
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
    pub fn without_dots(mut self) -> Self {
        self.no_dots = true;
        self
    }

    /// Names that a command must not have. Such a skill's command is called `NAME-skill`.
    pub fn reserved(mut self, reserved: &'static [&'static str]) -> Self {
        self.reserved = reserved.iter().map(ToString::to_string).collect();
        self
    }

    /// The agent takes no longer file, so a longer skill's command points at its `SKILL.md`.
    pub fn at_most(mut self, characters: usize) -> Self {
        self.most_characters = Some(characters);
        self
    }

    /// Makes wrapper the default mode, for an agent whose model can load skills.
    pub fn wrappers(mut self) -> Self {
        self.mode = Mode::Wrapper;
        self
    }

    /// The model can load even a user-invoked skill, so its command may stay a wrapper.
    pub fn wrapping_user_invoked_skills(mut self) -> Self {
        self.user_invoked_mode = Some(Mode::Wrapper);
        self
    }

    /// Sets how a user calls a command. The default is `/{name}`.
    pub fn call(mut self, call: &str) -> Self {
        self.call = Some(call.into());
        self
    }

    /// Writes commands only on request, and gives the user this reason.
    pub fn unwanted_because(mut self, reason: &str) -> Self {
        self.unwanted_because = Some(reason.into());
        self
    }

    /// Does as [`unwanted_because`](Self::unwanted_because), but a command that has no skill is written.
    pub fn unwanted_beside_skill(mut self, reason: &str) -> Self {
        self.unwanted_only_beside_skill = true;
        self.unwanted_because(reason)
    }

    /// Sets [`CommandSupport::needs_skill`].
    pub fn needing_skill(mut self) -> Self {
        self.needs_skill = true;
        self
    }

    /// Adds a folder that the agent no longer reads.
    pub fn former_folder(mut self, folder: Place) -> Self {
        self.former_folders.push(folder);
        self
    }

    /// These commands as a description lists them.
    pub fn support(&self) -> CommandSupport {
        let format = match self.format {
            Format::Markdown | Format::Plain => "markdown",
            Format::Toml => "toml",
            Format::Recipe => "yaml",
        };
        CommandSupport {
            folder: self.folder.clone(),
            format: format.into(),
            mode: self.mode,
            user_invoked_mode: self.user_invoked_mode.unwrap_or(Mode::Execution),
            call: self.call.as_deref().unwrap_or("/{name}").into(),
            unwanted_because: self.unwanted_because.clone(),
            unwanted_only_beside_skill: self.unwanted_only_beside_skill,
            needs_skill: self.needs_skill,
            former_folders: self.former_folders.clone(),
        }
    }

    /// Renders one command.
    pub fn render(&self, request: &CommandRequest) -> File {
        let file = self.render_whole(request);
        let fits = self
            .most_characters
            .is_none_or(|most| file.text.encode_utf16().count() <= most);
        // One that stands alone has no `SKILL.md` to point at.
        if fits || request.skill.stands_alone {
            return file;
        }
        let mut pointer = request.clone();
        pointer.skill.body = format!(
            "Read all of `{}/SKILL.md`, and do as it says.",
            request.skill.folder
        );
        self.render_whole(&pointer)
    }

    fn render_whole(&self, request: &CommandRequest) -> File {
        let CommandRequest { skill, marker, .. } = request;
        let name = self.name(request);
        let (extension, placeholder) = match self.format {
            Format::Markdown => ("md", "$ARGUMENTS"),
            Format::Plain => ("md", ""),
            Format::Toml => ("toml", "{{args}}"),
            Format::Recipe => ("yaml", "{{ args }}"),
        };
        let placeholder = Some(self.placeholder.as_deref().unwrap_or(placeholder))
            .filter(|text| !text.is_empty());
        let prompt = body::prompt(skill, request.mode, placeholder, &self.hazards);
        let description = quote::string(&skill.description);
        let text = match self.format {
            Format::Markdown => {
                let fields = self.frontmatter(&name, request);
                format!(
                    "---\ndescription: {description}\n{fields}---\n\n<!-- {marker} -->\n\n{prompt}"
                )
            }
            Format::Plain => {
                let lead = self
                    .hazards
                    .iter()
                    .fold(skill.description.clone(), |text, hazard| {
                        hazard.disarm(&text)
                    });
                format!("<!-- {marker} -->\n\n{lead}\n\n{prompt}")
            }
            Format::Toml => {
                format!(
                    "# {marker}\ndescription = {description}\nprompt = {}\n",
                    quote::toml_block(&prompt)
                )
            }
            Format::Recipe => format!(
                "# {marker}\nversion: 1.0.0\ntitle: {}\ndescription: {description}\n{RECIPE_PARAMETERS}prompt: {}",
                quote::string(&name),
                quote::yaml_block(&prompt),
            ),
        };
        let extension = self.extension.as_deref().unwrap_or(extension);
        File::new(format!("{name}.{extension}"), text)
    }

    fn name(&self, request: &CommandRequest) -> String {
        let name = match &request.prefix {
            Some(prefix) => format!("{prefix}.{}", request.skill.name),
            None if self.reserved.contains(&request.skill.name) => {
                format!("{}-skill", request.skill.name)
            }
            None => request.skill.name.clone(),
        };
        if self.no_dots {
            name.replace('.', "-")
        } else {
            name
        }
    }

    fn frontmatter(&self, name: &str, CommandRequest { skill, .. }: &CommandRequest) -> String {
        let line = |field: &Field| match field {
            Field::Name => Some(format!("name: {}\n", quote::string(name))),
            Field::ArgumentHint => Some(format!(
                "argument-hint: {}\n",
                quote::string(skill.argument_hint.as_ref()?)
            )),
            Field::DisableModelInvocation => skill
                .user_invoked
                .then(|| "disable-model-invocation: true\n".into()),
            Field::Line(line) => Some(format!("{line}\n")),
        };
        let last = self.frontmatter.iter().map(|line| format!("{line}\n"));
        self.fields.iter().filter_map(line).chain(last).collect()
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
