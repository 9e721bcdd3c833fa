//! The type of a system's parameter `policy`.

/// Declares `PolicyName`, whose values are the names in a [`Registry`](super::Registry) of `Policy`.
macro_rules! policy_name {
    ($(#[$attribute:meta])* $registry:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct PolicyName(String);

        impl PolicyName {
            /// The policy with this name.
            pub fn find(&self) -> Result<std::sync::Arc<dyn Policy>, shakedown_faults::InputError> {
                $registry.find(&self.0)
            }
        }

        impl From<&str> for PolicyName {
            fn from(name: &str) -> Self {
                Self(name.to_owned())
            }
        }

        impl schemars::JsonSchema for PolicyName {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().replace("::", ".").into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $registry.schema()
            }
        }
    };
}
pub(crate) use policy_name;
