//! What lives inside a cluster: objects, `aws-auth` entries, and the draining of nodes. It knows no AWS SDK.

mod api;
mod aws_auth;
mod clusters;
mod drain;
mod object;
mod projection;

pub use clusters::{Access, Clusters, Endpoint};
pub use drain::Nodes;
use eksctl_engine::Registry;

impl Clusters {
    /// Adds the drivers of the kinds that live in a cluster.
    pub fn register(&self, kinds: &mut Registry) {
        kinds.add(object::Objects(self.clone())).add(aws_auth::Mappings(self.clone()));
    }
}
