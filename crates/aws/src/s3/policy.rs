use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::s3::BucketPolicy;

use crate::Aws;
use crate::reading::{each, json_text};

pub struct Policies(pub Aws);

impl Policies {
    async fn read_one(&self, Target { id, .. }: &Target<BucketPolicy>) -> Result<Option<Live<BucketPolicy>>, Fault> {
        let answer = self.0.call(about!(self.0, get_bucket_policy, id).send()).await?;
        Ok(Some(Live::new(id, BucketPolicy { bucket: id.clone(), document: json_text(answer.policy()) })))
    }

    async fn put(&self, BucketPolicy { bucket, document }: &BucketPolicy) -> Result<(), Fault> {
        self.0.call(about!(self.0, put_bucket_policy, bucket).policy(document.to_string()).send()).await.map(drop)
    }
}

impl Driver for Policies {
    type Kind = BucketPolicy;

    async fn read(&self, targets: &[Target<BucketPolicy>]) -> Result<Vec<Live<BucketPolicy>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, policy: &BucketPolicy, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![policy.bucket.clone()])
    }

    async fn create(&self, policy: &BucketPolicy, _token: &str) -> Result<String, Fault> {
        self.put(policy).await.map(|()| policy.bucket.clone())
    }

    async fn update(&self, update: &Update<BucketPolicy>) -> Result<(), Fault> {
        self.put(&update.want).await
    }

    async fn delete(&self, target: &Target<BucketPolicy>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(about!(self.0, delete_bucket_policy, &target.id).send()).await.map(drop)
    }
}
