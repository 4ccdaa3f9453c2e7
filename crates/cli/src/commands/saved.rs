//! The file that `plan --out` writes and `apply` reads.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use eksctl_config::Config;
use eksctl_engine::{Error, SavedPlan};
use eksctl_stack::StateLocation;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Outcome};
use crate::files::write_private;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanFile {
    pub plan: SavedPlan,
    pub config: Config,
    state: String,
}

impl PlanFile {
    pub fn new(config: Config, state: &StateLocation, plan: SavedPlan) -> Self {
        Self { plan, config, state: state.to_string() }
    }

    pub fn location(&self) -> Outcome<StateLocation> {
        Ok(self.state.parse().map_err(Error::UnreadablePlan)?)
    }

    pub fn write(&self, path: &Path) -> Outcome {
        write_private(path, &serde_json::to_vec(self)?).map_err(|error| {
            Failure::new(format!("cannot write {}: {error}", path.display()), "give --out a file that you may write")
        })
    }

    pub fn read(path: &Path) -> Outcome<Self> {
        let read = || -> io::Result<Self> { Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?) };
        read().map_err(|error| {
            let hint = "a saved plan comes from `plan --out` of this release; a config file goes after -f";
            Failure::new(format!("cannot read {} as a saved plan: {error}", path.display()), hint)
        })
    }
}
