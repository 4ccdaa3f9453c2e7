/// Where the stack lives, and who is calling.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    /// The twelve digits.
    pub id: String,
    /// `aws`, `aws-cn`, `aws-us-gov` or another.
    pub partition: String,
    /// The region.
    pub region: String,
    /// The caller's ARN as STS gives it. A plan must not depend on it, except to pin the cluster's creator.
    pub caller: String,
}

impl Account {
    /// The ARN of a resource in this account and region.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition, self.region, self.id)
    }

    /// The ARN of something in this account's IAM, such as `role/name`.
    pub fn iam_arn(&self, resource: &str) -> String {
        format!("arn:{}:iam::{}:{resource}", self.partition, self.id)
    }

    /// The ARN of a policy that AWS manages.
    pub fn aws_policy(&self, name: &str) -> String {
        format!("arn:{}:iam::aws:policy/{name}", self.partition)
    }

    /// The domain of the partition's endpoints.
    pub fn domain(&self) -> &'static str {
        Self::domain_of(&self.partition)
    }

    /// The domain of a partition's endpoints.
    pub fn domain_of(partition: &str) -> &'static str {
        match partition {
            "aws-cn" => "amazonaws.com.cn",
            "aws-iso" => "c2s.ic.gov",
            "aws-iso-b" => "sc2s.sgov.gov",
            "aws-iso-e" => "cloud.adc-e.uk",
            "aws-iso-f" => "csp.hci.ic.gov",
            "aws-eusc" => "amazonaws.eu",
            _ => "amazonaws.com",
        }
    }

    /// The principal of a service in a trust policy. Only EC2's differs by partition.
    pub fn principal(&self, service: &str) -> String {
        match (service, self.partition.as_str()) {
            ("ec2", "aws-cn" | "aws-iso" | "aws-iso-b") => format!("ec2.{}", self.domain()),
            _ => format!("{service}.amazonaws.com"),
        }
    }
}
