//! Why a command failed, as what happened and then what to do.

use eksctl_config::Report;

use crate::render::style::{BAD, STRONG, paint, paragraph};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    Config(Report),
    Other { message: String, hint: Option<String> },
}

impl Failure {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Other { message: message.into(), hint: Some(hint.into()) }
    }

    pub fn render(&self) -> String {
        match self {
            Self::Config(report) => format!("{}\n", report.render(true)),
            Self::Other { message, hint } => {
                let hint = hint.iter().map(|hint| format!("  {} {}\n", paint(STRONG, "hint:"), paragraph(hint)));
                format!("{} {}\n{}", paint(BAD.bold(), "error:"), paragraph(message), hint.collect::<String>())
            }
        }
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        Self::Config(report)
    }
}

impl From<eksctl_stack::Error> for Failure {
    fn from(error: eksctl_stack::Error) -> Self {
        match error {
            eksctl_stack::Error::Config(report) => Self::Config(report),
            other => Self::Other { message: other.to_string(), hint: other.hint() },
        }
    }
}

impl From<eksctl_engine::Error> for Failure {
    fn from(error: eksctl_engine::Error) -> Self {
        eksctl_stack::Error::from(error).into()
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Other { message: format!("cannot write JSON: {error}"), hint: None }
    }
}
