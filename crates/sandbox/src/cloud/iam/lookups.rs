//! IAM as other services see it: roles, principals and rights, each only once it has had time to spread.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Cloud, managed_policies, role_named};
use crate::error::{Result, found};
use crate::json::Fields;

pub(in crate::cloud) fn statements(document: &Value) -> &[Value] {
    match &document["Statement"] {
        Value::Array(statements) if statements.iter().all(Value::is_object) => statements,
        statement @ Value::Object(_) => std::slice::from_ref(statement),
        _ => &[],
    }
}

/// Whether a role's trust policy lets a service make an STS call.
pub(in crate::cloud) fn trusts(role: &Value, service: &str, call: &str) -> bool {
    let text = percent_decode_str(role.text("AssumeRolePolicyDocument")).decode_utf8_lossy();
    statements(&serde_json::from_str(&text).unwrap_or_default()).iter().any(|statement| {
        let mut services = statement["Principal"].or("Service", "");
        services = json!(services.strings().iter().map(|name| name.trim_end_matches(".cn")).collect::<Vec<_>>());
        let allows_call = [call, "sts:*", "*"].iter().any(|call| statement["Action"].mentions(call));
        statement["Effect"] == "Allow" && services.mentions(service) && allows_call
    })
}

impl Cloud {
    fn has_spread(&self, name: &str) -> bool {
        !self.is_younger(name, self.faults(|faults| faults.iam_lag))
    }

    pub(in crate::cloud) fn role(&mut self, arn: &str) -> Result<Option<Value>> {
        let name = arn.rsplit('/').next().unwrap_or_default();
        if !arn.starts_with(&self.arn("iam", "role/")) || !self.has_spread(name) {
            return Ok(None);
        }
        // Some emulators know only the commercial partition, so only the path and name are compared.
        let path = |arn: &str| arn.split_once(":role/").map(|split| split.1.to_owned());
        Ok(found(role_named(self, name))?.filter(|role| path(role.text("Arn")) == path(arn)))
    }

    pub(in crate::cloud) fn instance_profile(&mut self, name_or_arn: &str) -> Result<Option<Value>> {
        let name = name_or_arn.rsplit('/').next().unwrap_or_default();
        let answer = found(self.ask("iam", "GetInstanceProfile", &json!({"InstanceProfileName": name})))?;
        Ok(answer.filter(|_| self.has_spread(name)).map(|mut answer| answer["InstanceProfile"].take()))
    }

    /// The hidden id of a user or role. Those of other accounts are taken on trust.
    pub(in crate::cloud) fn principal_id(&mut self, arn: &str) -> Result<Option<String>> {
        if let Some(user) = self.built_in_user(arn) {
            return Ok(Some(user.principal_id));
        }
        if arn.starts_with(&self.arn("iam", "user/")) {
            let name = arn.rsplit('/').next().unwrap_or_default();
            let user = found(self.ask("iam", "GetUser", &json!({"UserName": name})))?;
            return Ok(user.filter(|_| self.has_spread(name)).map(|user| user["User"].text("UserId").into()));
        }
        if arn.starts_with(&self.arn("iam", "role/")) {
            return Ok(self.role(arn)?.map(|role| role.text("RoleId").into()));
        }
        let is_principal = [":role/", ":user/", ":root"].iter().any(|kind| arn.contains(kind));
        Ok((is_principal && arn.starts_with(&format!("arn:{}:iam::", self.partition()))).then(|| arn.into()))
    }

    /// A principal of a policy that does not exist, or not yet.
    pub(in crate::cloud) fn unknown_principal(&mut self, document: &Value) -> Result<Option<String>> {
        for statement in statements(document) {
            for arn in statement["Principal"]["AWS"].strings().into_iter().filter(|arn| arn.contains(":iam::")) {
                if self.principal_id(arn)?.is_none() {
                    return Ok(Some(arn.into()));
                }
            }
        }
        Ok(None)
    }

    /// Whether a role has one of these AWS-managed policies. Policies of its own are not evaluated, and count as enough.
    pub(in crate::cloud) fn may_have_rights(&self, role: &Value, policies: &[&str]) -> bool {
        let key = format!("Role/{}", role.text("RoleName"));
        self.iam.entities.get(&key).is_some_and(|entity| {
            let mut attached = entity.attached.iter().filter(|arn| self.has_spread(&format!("{key} {arn}")));
            let is_enough = |arn: &String| {
                let name = arn.rsplit('/').next().unwrap_or_default();
                !managed_policies::is_managed(arn) || policies.contains(&name) || name == "AdministratorAccess"
            };
            !entity.inline_sizes.is_empty() || attached.any(is_enough)
        })
    }

    pub(in crate::cloud) fn is_attached_anywhere(&self, policy: &str) -> bool {
        self.iam.entities.values().flat_map(|entity| &entity.attached).any(|arn| arn.rsplit('/').next() == Some(policy))
    }

    /// Each attachment and inline policy, as a kind and an id.
    pub(in crate::cloud) fn entity_policies(&self) -> Vec<(&'static str, String)> {
        let mut all = Vec::new();
        for (key, policies) in &self.iam.entities {
            all.extend(policies.attached.iter().map(|arn| ("iam:attachment", format!("{key} {arn}"))));
            all.extend(policies.inline_sizes.keys().map(|name| ("iam:inline-policy", format!("{key} {name}"))));
        }
        all
    }
}
