//! What a cluster's Kubernetes asks of the account.

use serde_json::{Value, json};

use super::{Cloud, NODEGROUP, Place, access, nodes};
use crate::cloud::ec2::kinds::INTERFACE;
use crate::cloud::sts::SECRET_KEY;
use crate::error::{AwsError, Result};
use crate::json::{Fields, Tags};
use crate::kubernetes::{Node, token};

/// The holder of a valid token.
pub(crate) struct Visitor {
    pub principal_arn: String,
    pub session_name: String,
    pub entry: Option<Value>,
    pub may_use_aws_auth: bool,
}

impl Cloud {
    pub(crate) fn nodes(&mut self, cluster: &str) -> Result<Vec<Node>> {
        nodes::of_cluster(self, cluster)
    }

    pub(crate) fn visitor(&mut self, name: &str, token: &str) -> Result<Visitor> {
        let access_key =
            token::verify(token, name, SECRET_KEY).map_err(|problem| AwsError::new("Unauthorized", problem))?;
        let (caller, cluster) = (self.identify(&access_key), self.part(&Place::of_cluster(name))?.clone());
        let entry = if access::has_entries(&cluster) {
            access::working_entry(self, name, &caller.principal_arn)?
                .filter(|entry| entry["principalId"] == caller.principal_id)
        } else {
            let is_creator = cluster["creator"] == caller.principal_arn;
            is_creator.then(|| json!({"username": "kubernetes-admin", "kubernetesGroups": ["system:masters"]}))
        };
        let may_use_aws_auth = cluster["accessConfig"]["authenticationMode"] != "API";
        Ok(Visitor {
            principal_arn: caller.principal_arn,
            session_name: caller.session_name.unwrap_or_default(),
            entry,
            may_use_aws_auth,
        })
    }

    pub(crate) fn roles_for_aws_auth(&mut self, cluster: &str) -> Result<Vec<String>> {
        if self.part(&Place::of_cluster(cluster))?["accessConfig"]["authenticationMode"] == "API" {
            return Ok(Vec::new());
        }
        let roles: std::collections::BTreeSet<_> =
            self.cluster(cluster)?.all(NODEGROUP).map(|group| group.text("nodeRole").to_owned()).collect();
        Ok(roles.into_iter().collect())
    }

    /// Makes or removes the network interface of a load balancer, whose name ends in at least 17 hex digits.
    pub(crate) fn set_balancer(&mut self, cluster: &str, name: &str, exists: bool) -> Result {
        let network = self.part(&Place::of_cluster(cluster))?["resourcesVpcConfig"].clone();
        let id = format!("{}{}", INTERFACE.prefix, &name[name.len().saturating_sub(17)..]);
        self.forget(&id);
        if exists {
            *self.own_mut(&id) = json!({
                "NetworkInterfaceId": id, "Description": format!("ELB net/{name}"), "InterfaceType": "network_load_balancer",
                "SubnetId": network["subnetIds"][0], "VpcId": network["vpcId"], "Status": "in-use", "RequesterManaged": true, "Groups": [],
            });
            self.set_tags(&id, Tags::from([("elbv2.k8s.aws/cluster".into(), cluster.into())]));
        }
        Ok(())
    }
}
