//! Questions about Route 53.

use serde::{Deserialize, Serialize};

use crate::Query;
use crate::kinds::route53::ExistingZone;

/// The account's hosted zones for a domain.
#[derive(Serialize, Deserialize)]
pub struct ZonesOfDomain(pub String);

impl Query for ZonesOfDomain {
    type Answer = Vec<ExistingZone>;
}
