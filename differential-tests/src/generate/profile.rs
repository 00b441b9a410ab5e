//! The mix of features in one program.
//!
//! Each program leaves some features out altogether, so that the rest come densely enough to meet.

use genlab_ir::Scalar;

use super::choices::Choices;
use super::statements::Statement;

pub(super) struct Profile {
    pub global_size: [u32; 3],
    /// Seldom a multiple of the SIMD width, so that the last thread is partly filled.
    pub group_size: [u32; 3],
    /// How many values stay live throughout: the register pressure.
    pub variables: usize,
    pub statements: usize,
    /// What the weight of each [`Statement`] is multiplied by.
    pub emphasis: [usize; Statement::COUNT],
    /// Picks the operation that comes far more often than its share.
    pub favourite: usize,
    /// The number types in use. Repeats make one likelier.
    pub scalars: Vec<Scalar>,
    /// How many in a hundred variables and conditions are uniform.
    pub uniform_percent: usize,
    /// Whether the device has them.
    pub has_doubles: bool,
    pub has_vectors: bool,
    /// Switches, jumps out of several loops, early returns and irreducible graphs.
    pub has_jumps: bool,
    pub has_private_memory: bool,
    /// Local memory, and barriers to share it.
    pub has_local_memory: bool,
    pub has_atomics: bool,
    pub has_table: bool,
    pub keeps_dead_code: bool,
    pub skips_empty_blocks: bool,
}

impl Profile {
    pub fn new(choices: &mut Choices<'_>, has_doubles: bool) -> Self {
        let [rows, layers] =
            choices.weighted(&[(12, [1, 1]), (2, [2, 1]), (1, [3, 1]), (1, [2, 2])]);
        let most = if choices.percent(6) { 40 } else { 20 };
        let group_size = [(choices.between(4, most) as u32).div_ceil(rows * layers), rows, layers];
        let mut global_size = group_size;
        global_size[choices.weighted(&[(4, 0), (1, 1), (1, 2)])] *=
            choices.weighted(&[(4, 1), (1, 2)]);
        let mut scalars = vec![Scalar::I32; 2];
        let widest = if has_doubles { Scalar::F64 } else { Scalar::F32 };
        let others = [Scalar::I8, Scalar::I16, Scalar::I64, Scalar::F16, Scalar::F32, widest];
        scalars.extend(others.into_iter().filter(|_| choices.percent(25)));
        if choices.percent(30) {
            scalars.extend([choices.pick(&others); 4]);
        }
        let mut emphasis =
            [(); Statement::COUNT].map(|()| choices.weighted(&[(5, 2), (2, 0), (2, 8)]));
        // There must always be something to do.
        emphasis[Statement::Assign as usize] = emphasis[Statement::Assign as usize].clamp(1, 4);
        Self {
            global_size,
            group_size,
            emphasis,
            favourite: choices.below(256),
            variables: choices.between(2, 10),
            statements: choices.between(4, 22),
            scalars,
            uniform_percent: choices.pick(&[10, 30, 60]),
            has_doubles,
            has_vectors: choices.percent(60),
            has_jumps: choices.percent(65),
            has_private_memory: choices.percent(45),
            has_local_memory: choices.percent(20),
            has_atomics: choices.percent(20),
            has_table: choices.percent(15),
            keeps_dead_code: choices.percent(25),
            skips_empty_blocks: choices.percent(40),
        }
    }

    pub fn group_items(&self) -> u32 {
        self.group_size.iter().product()
    }
}
