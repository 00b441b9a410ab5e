//! What programs are made of: what a compiler takes, and how a user narrows that.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use gen_isa::{Isa, SimdWidth, Type};
use genlab_ir::{Feature, Features};
use sha2::{Digest, Sha256};

use super::mutate::Original;

/// What each program draws its own features and size from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mix {
    /// All that a program may use.
    pub features: Features,
    /// Those of them that every program stresses.
    pub stressed: Features,
    /// How large programs are.
    pub size: Size,
    /// Whether a sub-group operation may follow a loop with several entries. Only the IR says which
    /// lanes are together there.
    pub meets_after_irreducible_loops: bool,
}

impl Mix {
    /// Modest programs, with those of `features` that a device can have.
    pub fn new(features: Features, isa: Isa) -> Self {
        let features = if isa.has_type(Type::Df) { features } else { features - Feature::F64 };
        Self {
            features,
            stressed: Features::NONE,
            size: Size::Modest,
            meets_after_irreducible_loops: false,
        }
    }

    /// What genlab's compiler takes.
    pub fn own(isa: Isa) -> Self {
        let is_narrow = isa.simd_widths().contains(&SimdWidth::Simd8.lanes());
        let features =
            if is_narrow { Features::ALL } else { Features::ALL - Feature::NarrowSubGroups };
        Self { meets_after_irreducible_loops: true, ..Self::new(features, isa) }
    }

    /// What any compiler for a device takes.
    pub fn core(isa: Isa) -> Self {
        Self::new(Features::CORE, isa)
    }
}

/// How large programs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// A few hundred instructions at most.
    Modest,
    /// Most are modest, and a few have thousands.
    Varied,
    /// From about the first number of instructions to about the second.
    Between(usize, usize),
}

impl Size {
    /// The most instructions that can be asked for.
    pub const MAX: usize = 20_000;
    /// The most that [`Self::Varied`] draws.
    pub(super) const LARGE: usize = 4000;

    /// More bytes than the largest program draws.
    pub(crate) fn bytes(self) -> usize {
        let extra = match self {
            Self::Modest => 0,
            Self::Varied => Self::LARGE,
            Self::Between(_, most) => most,
        };
        (12 << 10) + 24 * extra
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Modest => f.write_str("modest"),
            Self::Varied => f.write_str("varied"),
            Self::Between(least, most) if least == most => write!(f, "{most}"),
            Self::Between(least, most) => write!(f, "{least}..{most}"),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        match (text, least.parse(), most.parse()) {
            ("modest", ..) => Ok(Self::Modest),
            ("varied", ..) => Ok(Self::Varied),
            (_, Ok(_), Ok(most)) if most > Self::MAX => Err(format!("the limit is {} instructions", Self::MAX)),
            (_, Ok(least), Ok(most)) if least <= most => Ok(Self::Between(least, most)),
            _ => Err("expected `modest`, `varied`, a number of instructions, or a range such as 500..2000".into()),
        }
    }
}

/// What a user has chosen of the programs.
#[derive(Clone, Debug, Default)]
pub struct Steering {
    /// Their size.
    pub size: Option<Size>,
    /// The only types of their data, apart from `i32`.
    pub types: Option<Features>,
    /// The only other features that they may have.
    pub features: Option<Features>,
    /// What each of them stresses.
    pub with: Features,
    /// What none has.
    pub without: Features,
    /// If there are any, each program is a mutant of one of these.
    pub originals: Arc<[Original]>,
}

impl Steering {
    /// The arguments of `genlab check` that ask for it. They tell one campaign from another.
    pub fn arguments(&self) -> Vec<String> {
        let given = |features: Features| Some(features).filter(|features| !features.is_empty());
        let lists = [
            ("types", self.types),
            ("features", self.features),
            ("with", given(self.with)),
            ("without", given(self.without)),
        ];
        let lists =
            lists.into_iter().filter_map(|(name, list)| Some(format!("--{name} {}", list?)));
        let originals =
            self.originals.iter().map(|original| format!("--mutate {}", original.path.display()));
        self.size
            .map(|size| format!("--size {size}"))
            .into_iter()
            .chain(lists)
            .chain(originals)
            .collect()
    }

    /// Text that changes with the content of the originals, if there are any.
    pub fn digest(&self) -> Option<String> {
        let hash = self
            .originals
            .iter()
            .fold(Sha256::new(), |hash, it| hash.chain_update(format!("{:?}", it.case)));
        (!self.originals.is_empty()).then(|| format!("{:.16x}", hash.finalize()))
    }

    /// Narrows what a compiler takes.
    ///
    /// # Errors
    /// If it asks for more than that, or contradicts itself.
    pub fn apply(&self, taken: Mix) -> Result<Mix, String> {
        let refuse = |features: Features, why: &str| match features.is_empty() {
            true => Ok(()),
            false => Err(format!("{why}: {features}")),
        };
        let with_needs = |features: Features| {
            features | features.iter().filter_map(Feature::needs).collect::<Features>()
        };
        let [types, others] = [self.types, self.features].map(Option::unwrap_or_default);
        refuse(types - Features::TYPES, "these belong after `--features`, not `--types`")?;
        refuse(others & Features::TYPES, "these belong after `--types`, not `--features`")?;
        let (stressed, named) = (with_needs(self.with), with_needs(types | others | self.with));
        refuse(named & self.without, "`--without` leaves out what another option needs")?;
        refuse(named - taken.features, "the compiler does not take these on this device")?;
        for Original { path, case } in self.originals.iter() {
            let why =
                format!("{}: the compiler does not take these on this device", path.display());
            refuse(case.kernel.features() - taken.features, &why)?;
        }

        let features = self.types.unwrap_or(Features::TYPES)
            | self.features.unwrap_or(Features::ALL - Features::TYPES)
            | named;
        let features = (features & taken.features) - self.without;
        let is_possible = |feature: &Feature| feature.needs().is_none_or(|it| features.has(it));
        let features = features.iter().filter(is_possible).collect();
        Ok(Mix { features, stressed, size: self.size.unwrap_or(taken.size), ..taken })
    }
}
