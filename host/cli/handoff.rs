use super::Verdict;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Verdict> {
    todo!()
}
