//! The features of one program.
//!
//! Each program leaves some features out altogether, so that the rest come densely enough to meet.

use genlab_ir::{Feature, Features, Scalar};

use super::choices::Choices;
use super::mix::{Mix, Size};
use super::statements::Statement;

/// How many programs in a hundred have each feature that is no type.
const SHARES: [(Feature, usize); 20] = [
    (Feature::Vectors, 60),
    (Feature::Loops, 95),
    (Feature::Jumps, 65),
    (Feature::PrivateMemory, 45),
    (Feature::LocalMemory, 20),
    (Feature::Tables, 15),
    (Feature::Atomics, 20),
    (Feature::Structs, 20),
    (Feature::Calls, 25),
    (Feature::GenericPointers, 18),
    (Feature::SubGroups, 30),
    (Feature::NarrowSubGroups, 30),
    (Feature::BlockReads, 40),
    (Feature::WideAtomics, 10),
    (Feature::FloatAtomics, 10),
    (Feature::DotProducts, 12),
    (Feature::Math, 10),
    (Feature::GenericCasts, 70),
    (Feature::Printing, 5),
    (Feature::Images, 6),
];

pub(super) struct Profile {
    pub global_size: [u32; 3],
    /// Seldom a multiple of the SIMD width, so that the last thread is partly filled.
    pub group_size: [u32; 3],
    /// Fixed if there are sub-group operations.
    pub sub_group_size: Option<u32>,
    /// How many values stay live throughout: the register pressure.
    pub variables: usize,
    /// In one stretch of the program.
    pub statements: usize,
    /// If it is given, more stretches follow until there are so many.
    pub instructions: Option<usize>,
    /// What the weight of each [`Statement`] is multiplied by.
    pub emphasis: [usize; Statement::COUNT],
    /// Picks the operation that comes far more often than its share.
    pub favourite: usize,
    /// The weight of an idiom among the shapes of an expression.
    pub idioms: usize,
    /// Whether offsets are extended as an `int` index is, with their sign.
    pub has_signed_offsets: bool,
    /// How many in a hundred loads of the input choose between two pointers.
    pub chosen_pointers: usize,
    /// The number types in use. Repeats make one likelier.
    pub scalars: Vec<Scalar>,
    /// How many in a hundred variables and conditions are uniform.
    pub uniform_percent: usize,
    /// Those that it has drawn, and every type that it may use in passing.
    features: Features,
    pub keeps_dead_code: bool,
    pub skips_empty_blocks: bool,
    pub meets_after_irreducible_loops: bool,
}

impl Profile {
    pub fn new(choices: &mut Choices<'_>, mix: Mix) -> Self {
        let features = draw_features(choices, mix);
        // Intel's compiler has no block reads for 32 lanes.
        let wide: &[u32] = if features.has(Feature::BlockReads) { &[16] } else { &[16, 32] };
        let sub_group_size = features
            .has(Feature::SubGroups)
            .then(|| if features.has(Feature::NarrowSubGroups) { 8 } else { choices.pick(wide) });
        let group_size = draw_group_size(choices, sub_group_size);
        let mut global_size = group_size;
        global_size[choices.weighted(&[(4, 0), (1, 1), (1, 2)])] *=
            choices.weighted(&[(4, 1), (1, 2)]);
        let mut emphasis =
            [(); Statement::COUNT].map(|()| choices.weighted(&[(5, 2), (2, 0), (2, 8)]));
        // There must always be something to do.
        emphasis[Statement::Assign as usize] = emphasis[Statement::Assign as usize].clamp(1, 4);
        for feature in features.iter() {
            let least = if mix.stressed.has(feature) {
                24
            } else {
                2 * usize::from(!Features::CORE.has(feature))
            };
            if let Some(statement) = Statement::stressing(feature) {
                emphasis[statement as usize] = emphasis[statement as usize].max(least);
            }
        }
        let instructions = match mix.size {
            Size::Modest => None,
            Size::Varied => choices
                .weighted(&[(95, None), (4, Some((400, 1200))), (1, Some((1200, Size::LARGE)))])
                .map(|(least, most)| choices.between(least, most)),
            Size::Between(least, most) => Some(choices.between(least, most)),
        };
        // A variable takes some six instructions to load and to store.
        let most_variables = instructions.map_or(10, |count| (count / 16).clamp(2, 100));
        Self {
            global_size,
            group_size,
            sub_group_size,
            emphasis,
            idioms: choices.weighted(&[(3, 0), (4, 8), (2, 50)]),
            has_signed_offsets: choices.percent(40),
            chosen_pointers: choices.weighted(&[(3, 0), (1, 25)]),
            favourite: choices.below(256),
            variables: choices.between((most_variables / 4).max(2), most_variables),
            statements: choices
                .between(4, 20)
                .min(instructions.map_or(usize::MAX, |count| 1 + count / 30)),
            instructions,
            scalars: draw_scalars(choices, mix, features),
            uniform_percent: choices.pick(&[10, 30, 60]),
            features,
            keeps_dead_code: choices.percent(25),
            skips_empty_blocks: choices.percent(40),
            meets_after_irreducible_loops: mix.meets_after_irreducible_loops,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    /// Whether values of a type may occur, even if no variable has it.
    pub fn allows(&self, scalar: Scalar) -> bool {
        Feature::of_type(scalar).is_none_or(|feature| self.has(feature))
    }

    pub fn group_items(&self) -> u32 {
        self.group_size.iter().product()
    }
}

fn draw_features(choices: &mut Choices<'_>, mix: Mix) -> Features {
    let open = SHARES.into_iter().filter(|&(feature, _)| mix.features.has(feature));
    // Where few are open, they have room to meet anyway.
    let least = if open.clone().count() <= 4 { 80 } else { 0 };
    let drawn = open.filter(|&(_, share)| choices.percent(share.max(least)));
    drawn.map(|(feature, _)| feature).collect::<Features>()
        | mix.stressed
        | mix.features & Features::TYPES
}

fn draw_group_size(choices: &mut Choices<'_>, sub_group_size: Option<u32>) -> [u32; 3] {
    // OpenCL does not say how rows are shared out among sub-groups.
    if let Some(size) = sub_group_size {
        let missing = if choices.percent(30) { choices.between(1, size as usize - 2) } else { 0 };
        return [size * choices.weighted(&[(3, 1), (1, 2)]) - missing as u32, 1, 1];
    }
    let [rows, layers] = choices.weighted(&[(12, [1, 1]), (2, [2, 1]), (1, [3, 1]), (1, [2, 2])]);
    let most = if choices.percent(6) { 40 } else { 20 };
    [(choices.between(4, most) as u32).div_ceil(rows * layers), rows, layers]
}

fn draw_scalars(choices: &mut Choices<'_>, mix: Mix, features: Features) -> Vec<Scalar> {
    let among = |features: Features| {
        move |&scalar: &Scalar| {
            Feature::of_type(scalar).is_some_and(|feature| features.has(feature))
        }
    };
    let widest = if mix.features.has(Feature::F64) { Scalar::F64 } else { Scalar::F32 };
    let all = [Scalar::I8, Scalar::I16, Scalar::I64, Scalar::F16, Scalar::F32, widest];
    let others: Vec<Scalar> = all.into_iter().filter(among(mix.features)).collect();
    let mut scalars = vec![Scalar::I32; 2];
    // Math functions need floats to work on.
    scalars.extend(others.iter().filter(|scalar| scalar.is_float() && features.has(Feature::Math)));
    scalars.extend(others.iter().filter(|_| choices.percent((150 / others.len()).min(90))));
    if !others.is_empty() && choices.percent(30) {
        scalars.extend([choices.pick(&others); 4]);
    }
    scalars.extend(others.into_iter().filter(among(mix.stressed)).flat_map(|scalar| [scalar; 4]));
    scalars
}
