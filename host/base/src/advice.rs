//! What the hook that is built into adlc has to say on one event.

#[derive(Debug, Default)]
pub struct Advice {
    pub denial: Option<String>,
    /// Texts for the model.
    pub context: Vec<String>,
    /// Texts for the user.
    pub notices: Vec<String>,
}

impl Advice {
    /// Gives each warning to both the model and the user.
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            self.context.push(format!("adlc: {warning}"));
            self.notices.push(warning);
        }
    }
}
