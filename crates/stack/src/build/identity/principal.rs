//! The ARN of a role or a user, in the forms that EKS needs.

use std::fmt;

pub struct Principal<'a> {
    /// All that comes before the resource: `arn:aws:iam::111122223333`.
    prefix: &'a str,
    /// `role` or `user`.
    class: &'a str,
    pub name: &'a str,
    pub has_path: bool,
}

impl<'a> Principal<'a> {
    pub fn of(arn: &'a str) -> Self {
        let (start, rest) = arn.split_once('/').unwrap_or((arn, ""));
        let (prefix, class) = start.rsplit_once(':').unwrap_or(("", start));
        Self { prefix, class, name: rest.rsplit('/').next().unwrap_or(rest), has_path: rest.contains('/') }
    }

    pub fn is_role_of(&self, account: &str) -> bool {
        self.class == "role" && self.account() == account
    }

    /// Its part of an address: `role/admin`, or `444455556666/role/admin` for another account's.
    pub fn key(&self, own_account: &str) -> String {
        match self.account() {
            account if account == own_account => format!("{}/{}", self.class, self.name),
            account => format!("{account}/{}/{}", self.class, self.name),
        }
    }

    /// Equal for all ways of writing one principal: IAM's names are unique whatever their path or case.
    pub fn identity(&self) -> String {
        self.to_string().to_lowercase()
    }

    fn account(&self) -> &str {
        self.prefix.rsplit(':').next().unwrap_or_default()
    }
}

/// Without its path.
impl fmt::Display for Principal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}/{}", self.prefix, self.class, self.name)
    }
}
