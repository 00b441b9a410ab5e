//! How a case is compiled, in a form that any compiler can use and any finding can store.

use std::fmt;

use gen_isa::{Isa, SimdWidth};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::Format;

/// An instruction set, a width, and named settings that only the compiler under test understands.
/// Each is a key of `finding.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Configuration {
    /// What the code is for.
    #[serde(rename = "device", with = "device")]
    pub isa: Isa,
    /// The one width to check a compiler's stages at. Without it, they are checked at each.
    #[serde(default, with = "lanes", skip_serializing_if = "Option::is_none")]
    pub simd: Option<SimdWidth>,
    /// What a compiler other than ours is given.
    #[serde(default, skip_serializing_if = "Format::is_default")]
    pub format: Format,
    #[serde(flatten)]
    settings: Map<String, Value>,
}

impl Configuration {
    /// A compiler's defaults for an instruction set.
    pub fn new(isa: Isa) -> Self {
        Self { isa, simd: None, format: Format::default(), settings: Map::new() }
    }

    /// With the fields of a struct as settings, in place of any of the same names.
    ///
    /// # Panics
    /// If `settings` is not a struct or a map.
    #[must_use]
    pub fn with(mut self, settings: impl Serialize) -> Self {
        let Ok(Value::Object(mut settings)) = serde_json::to_value(settings) else {
            panic!("settings have names")
        };
        self.settings.append(&mut settings);
        self
    }

    /// The settings that are fields of `T`.
    ///
    /// # Errors
    /// If they do not fit it, as after an edit of `finding.json`.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(&self.settings)
    }
}

/// The settings, such as `switches: simd8,no-schedule`.
impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn plain(value: &Value) -> String {
            match value {
                Value::String(text) => text.clone(),
                Value::Array(list) if list.is_empty() => "none".into(),
                Value::Array(list) => list.iter().map(plain).collect::<Vec<_>>().join(","),
                other => other.to_string(),
            }
        }
        let given = self.settings.iter().filter(|(_, value)| !value.is_null());
        let mut settings: Vec<_> =
            given.map(|(name, value)| format!("{name}: {}", plain(value))).collect();
        settings.extend((self.format == Format::Spirv).then(|| "as SPIR-V".into()));
        f.write_str(&settings.join("; "))
    }
}

/// Stores an instruction set as the name of its device.
pub(crate) mod device {
    use super::{Deserialize, Deserializer, Error, Isa, Serializer};

    pub fn serialize<S: Serializer>(isa: &Isa, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(isa.device())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Isa, D::Error> {
        let name = String::deserialize(deserializer)?;
        let unknown = || Error::custom(format_args!("this genlab has no device `{name}`"));
        Isa::of_device(&name).ok_or_else(unknown)
    }
}

/// Stores a width as its number of lanes.
mod lanes {
    use super::{Deserialize, Deserializer, Error, Serialize, Serializer, SimdWidth};

    pub fn serialize<S: Serializer>(simd: &Option<SimdWidth>, to: S) -> Result<S::Ok, S::Error> {
        simd.map(SimdWidth::lanes).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SimdWidth>, D::Error> {
        let simd = SimdWidth::from_lanes(u32::deserialize(from)?);
        simd.map(Some).ok_or_else(|| Error::custom("`simd` is not a width"))
    }
}
