//! The features that a kernel may use, and that a compiler may take.

use std::str::FromStr;
use std::{fmt, ops};

use crate::analysis::{Cfg, Loops};
use crate::{Kernel, Op, Origin, Provided, Scalar, Space, SubGroup, Terminator, Type};

macro_rules! features {
    ($($variant:ident $name:literal $about:literal,)*) => {
        /// Something that a kernel can do without. `i32`, `bool`, branches and buffers are not among them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $(#[doc = $about] $variant,)* }

        impl Feature {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name on the command line.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

features! {
    I8 "i8" "That type.",
    I16 "i16" "That type.",
    I64 "i64" "That type.",
    F16 "f16" "That type.",
    F32 "f32" "That type.",
    F64 "f64" "That type.",
    Vectors "vectors" "Vectors of any type.",
    Loops "loops" "Cycles of blocks.",
    Jumps "jumps" "Switches, and loops with several entries.",
    PrivateMemory "private-memory" "Private arrays.",
    LocalMemory "local-memory" "Local arrays and parameters, and barriers.",
    Tables "tables" "Read-only data.",
    Atomics "atomics" "Atomics on an `i32`.",
    Structs "structs" "Arrays of structs, and structs as arguments.",
    Calls "calls" "Functions.",
    GenericPointers "generic-pointers" "Pointers that know their own space.",
    SubGroups "sub-groups" "Shuffles, broadcasts, ballots, reductions and scans.",
    NarrowSubGroups "narrow-sub-groups" "Those in sub-groups of fewer than 16.",
    BlockReads "block-reads" "Loads that a sub-group makes together.",
    WideAtomics "wide-atomics" "Atomics on an `i64`.",
    FloatAtomics "float-atomics" "Atomics on an `f32`.",
    DotProducts "dot-products" "Packed dot products.",
    Math "math" "Functions whose results are only bounded, such as `sin`.",
    GenericCasts "generic-casts" "Generic pointers that are cast back to their own space.",
    Printing "printf" "Printing.",
    Images "images" "Images and samplers.",
}

impl Feature {
    /// The one that a type of element is.
    pub const fn of_type(scalar: Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::I8 => Self::I8,
            Scalar::I16 => Self::I16,
            Scalar::I64 => Self::I64,
            Scalar::F16 => Self::F16,
            Scalar::F32 => Self::F32,
            Scalar::F64 => Self::F64,
            Scalar::Pointer(Space::Local) => Self::LocalMemory,
            Scalar::Pointer(Space::Private) => Self::PrivateMemory,
            Scalar::Pointer(Space::Generic) => Self::GenericPointers,
            Scalar::Bool | Scalar::I32 | Scalar::Pointer(_) => return None,
        })
    }

    /// The one that it cannot be had without.
    pub const fn needs(self) -> Option<Self> {
        match self {
            Self::NarrowSubGroups | Self::BlockReads => Some(Self::SubGroups),
            Self::WideAtomics => Some(Self::I64),
            Self::Printing => Some(Self::Tables),
            Self::GenericCasts => Some(Self::GenericPointers),
            Self::Images => Some(Self::Vectors),
            Self::FloatAtomics | Self::Math => Some(Self::F32),
            _ => None,
        }
    }

    fn of_op(op: Op, result: Option<Type>) -> Option<Self> {
        Some(match op {
            Op::Barrier(_) => Self::LocalMemory,
            Op::Atomic(op) if op.is_float() => Self::FloatAtomics,
            Op::Atomic(_) if result == Some(Scalar::I64.into()) => Self::WideAtomics,
            Op::Atomic(_) => Self::Atomics,
            Op::Math(_) => Self::Math,
            Op::Print | Op::Address(Provided::Prints) => Self::Printing,
            Op::Image(_) => Self::Images,
            Op::Specific => Self::GenericCasts,
            Op::Dot(_) => Self::DotProducts,
            Op::SubGroup(SubGroup::BlockRead) => Self::BlockReads,
            Op::SubGroup(_) => Self::SubGroups,
            _ => return None,
        })
    }
}

/// A set of features. It prints and parses as their names between commas, or `none`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Features(u32);

impl Features {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// Every feature.
    pub const ALL: Self = Self((1 << Feature::ALL.len()) - 1);
    /// The types of numbers.
    pub const TYPES: Self = Self((1 << Feature::Vectors as u32) - 1);
    /// What needs no more than OpenCL C 1.2, in one function.
    pub const CORE: Self = Self((1 << Feature::Calls as u32) - 1);
    /// Those that leave one result, in the buffers, whichever compiler builds a kernel.
    pub const EXACT: Self = Self((1 << Feature::Math as u32) - 1);

    /// Whether it has a feature.
    pub const fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    /// Whether it has none.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its features.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.has(feature))
    }
}

impl From<Feature> for Features {
    fn from(feature: Feature) -> Self {
        Self(1 << feature as u32)
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        features.into_iter().fold(Self::NONE, |set, feature| set | feature)
    }
}

impl<T: Into<Self>> ops::BitOr<T> for Features {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl ops::BitAnd for Features {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl<T: Into<Self>> ops::Sub<T> for Features {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self(self.0 & !other.into().0)
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Feature::name).collect();
        if names.is_empty() { f.write_str("none") } else { f.write_str(&names.join(",")) }
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Features {
    type Err = String;

    /// `i32`, which every kernel has, may be named too.
    fn from_str(list: &str) -> Result<Self, String> {
        let named = |name: &str| {
            let known = Self::ALL.iter().find(|feature| feature.name() == name);
            known.ok_or_else(|| format!("`{name}` is not one of {}", Self::ALL).replace(',', ", "))
        };
        let names = list.split(',').map(str::trim);
        names.filter(|name| !["none", "i32"].contains(name)).map(named).collect()
    }
}

impl Kernel {
    /// What a verified kernel and its functions use.
    pub fn features(&self) -> Features {
        self.bodies().fold(self.features_of_data(), |mut features, body| {
            let cfg = Cfg::new(body);
            let loops = Loops::new(&cfg);
            for (block, data) in &body.blocks {
                let is_switch = matches!(data.terminator, Terminator::Switch { .. });
                if loops.is_header(block) {
                    features = features | Feature::Loops;
                }
                if is_switch || loops.is_irreducible(&cfg, block) {
                    features = features | Feature::Jumps;
                }
            }
            features
        })
    }

    /// Those of its [`Self::features`] that are not [`Features::CORE`].
    pub fn extensions(&self) -> Features {
        self.features_of_data() - Features::CORE
    }

    /// All but those of control flow, which take longer to find.
    pub(crate) fn features_of_data(&self) -> Features {
        let mut features = Features::NONE;
        let mut add = |feature: Option<Feature>| features = features | Features::from_iter(feature);
        for body in self.bodies() {
            for &(ty, origin) in body.values.values() {
                add(Feature::of_type(ty.element()));
                add(ty.is_vector().then_some(Feature::Vectors));
                add(matches!(origin, Origin::Table { .. }).then_some(Feature::Tables));
                add(matches!(origin, Origin::Array { of: Some(_), .. }).then_some(Feature::Structs));
            }
            for inst in body.insts() {
                let feature = Feature::of_op(inst.op, inst.result.map(|result| body.ty(result)));
                add(feature);
                add(feature.and_then(Feature::needs));
            }
        }
        add(self.parameters.iter().find_map(|it| it.opaque()).map(|_| Feature::Images));
        for function in &self.functions {
            add(Some(Feature::Calls));
            add((function.packed > 0).then_some(Feature::Structs));
        }
        let is_narrow = features.has(Feature::SubGroups) && self.sub_group_size < Some(16);
        if is_narrow { features | Feature::NarrowSubGroups } else { features }
    }
}
