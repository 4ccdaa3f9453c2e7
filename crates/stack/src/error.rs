use eksctl_config::Report;
use eksctl_engine::Fault;

/// Why a command could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The config is wrong, by itself or for this account.
    #[error(transparent)]
    Config(#[from] Report),
    /// A call to AWS failed before any step ran.
    #[error(transparent)]
    Aws(Box<Fault>),
    /// Planning or state failed, or the plan was refused.
    #[error(transparent)]
    Engine(eksctl_engine::Error),
}

impl Error {
    /// What to do next. The diagnostics of a config carry their own hints.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Config(_) => None,
            Self::Aws(fault) => fault.hint.clone(),
            Self::Engine(error) => error.hint(),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Aws(Box::new(fault))
    }
}

impl From<eksctl_engine::Error> for Error {
    fn from(error: eksctl_engine::Error) -> Self {
        match error {
            eksctl_engine::Error::Blueprint(inner) => match inner.downcast::<Self>() {
                Ok(own) => *own,
                Err(other) => Self::Engine(eksctl_engine::Error::Blueprint(other)),
            },
            other => Self::Engine(other),
        }
    }
}
