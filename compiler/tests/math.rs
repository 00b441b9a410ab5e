//! What `math` proposes is within OpenCL's bounds, on special values and on seeded samples.

use genlab_compiler::{Intermediate, Options, Pipeline};
use genlab_ir::interpret::{self, Argument, Invocation, math_error};
use genlab_ir::{Kernel, Math, Scalar};

/// `MATH_SAMPLES=1000000` asks for more, and `--nocapture` shows the worst error of each function.
fn sample_count() -> usize {
    std::env::var("MATH_SAMPLES").map_or(3000, |count| count.parse().unwrap())
}

/// The bits of the float nearest below a magnitude, with its sign.
fn bits(ty: Scalar, x: f64) -> u64 {
    match ty {
        Scalar::F64 => x.to_bits(),
        Scalar::F32 => (x as f32).to_bits().into(),
        _ => {
            (x.to_bits() >> 48 & 0x8000)
                | ((x.abs() * 2_f64.powi(-1008)).to_bits() >> 42).min(0x7C00)
        }
    }
}

fn special_values(ty: Scalar) -> Vec<u64> {
    let (normal, infinity) = (1 << ty.fraction_bits(), bits(ty, f64::INFINITY));
    let round = [0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 27.0, 1e3, std::f64::consts::FRAC_PI_2];
    let one = bits(ty, 1.0);
    let edges = [
        0,
        1,
        normal - 1,
        normal,
        one - 1,
        one + 1,
        infinity - 1,
        infinity,
        infinity | normal >> 1,
    ];
    let magnitudes = edges.into_iter().chain(round.map(|x| bits(ty, x)));
    magnitudes.flat_map(|x| [x, x | ty.sign_bit()]).collect()
}

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 ^ self.0 >> 32
    }

    /// Any bits, a number of moderate size, or one that is close to where some function cancels.
    fn number(&mut self, ty: Scalar) -> u64 {
        let unit = self.next().cast_signed() as f64 / 2_f64.powi(63);
        let whole = (unit * 40_000.0 / f64::from(1 << (self.next() % 16))).round();
        let nudge = (self.next() >> (44 + self.next() % 20)).cast_signed()
            * (unit * 1e6).sin().signum() as i64;
        let near = |x| bits(ty, x).wrapping_add_signed(nudge);
        ty.mask()
            & match self.next() % 8 {
                0 | 1 => self.next(),
                2 => bits(ty, unit),
                3 | 4 => bits(ty, unit * f64::from(1 << (self.next() % 11))),
                5 => near(unit.signum()),
                6 => near(whole * std::f64::consts::FRAC_PI_2),
                _ => near(whole / 2.0),
            }
    }
}

fn arguments(function: Math, ty: Scalar) -> Vec<[u64; 2]> {
    let takes_integer = function.parameters(ty.into()).any(|other| other != ty.into());
    let (special, mut random) = (special_values(ty), Random(function as u64));
    let integers =
        [0, 1, -1, 2, -2, 3, -3, 200, -1001, i32::MAX, i32::MIN].map(|n| n.cast_unsigned().into());
    let seconds = if takes_integer { &integers[..] } else { &special[..] };
    let seconds = &seconds[..if function.arity() == 2 { seconds.len() } else { 1 }];
    let mut all: Vec<_> =
        special.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y])).collect();
    all.extend((0..sample_count()).map(|_| {
        let integer = (random.next() as i32 >> (random.next() % 32)).cast_unsigned();
        [random.number(ty), if takes_integer { integer.into() } else { random.number(ty) }]
    }));
    all
}

/// The results of the code that takes the function's place.
fn computed(function: Math, ty: Scalar, arguments: &[[u64; 2]]) -> Vec<u64> {
    let types: Vec<_> = function.parameters(ty.into()).collect();
    let (ty, second, operands) =
        (types[0], types[types.len() - 1], ["%x", "%x, %y"][types.len() - 1]);
    let kernel: Kernel = format!(
        "gir 3 kernel k(%data: ptr.global) {{ entry:
           %id: i32 = global_id.x  %wide: i64 = zext %id  %bytes: i64 = shl %wide, 4:i64
           %p: ptr.global = offset %data, %bytes  %q: ptr.global = offset %p, 8:i64
           %x: {ty} = load %p  %y: {second} = load %q
           %result: {ty} = math.{} {operands}
           store %p, %result  return }}",
        function.name()
    )
    .parse()
    .unwrap();
    let pipeline = Pipeline::standard();
    let pass = &pipeline.passes()[pipeline.position("math").unwrap()];
    let (mut program, _) =
        pass.run(Intermediate::new(kernel).unwrap(), &Options::default()).unwrap();
    let kernel = program.kernel_mut().unwrap().as_proposed().unwrap();
    kernel.verify().unwrap();

    let count = arguments.len().next_multiple_of(16);
    let mut data: Vec<u8> = arguments.as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect();
    data.resize(16 * count, 0);
    let mut launch =
        Invocation::new([count as u32, 1, 1], [16, 1, 1], vec![Argument::Buffer(data)]);
    interpret::run(&kernel, &mut launch).unwrap();
    let Argument::Buffer(data) = &launch.arguments[0] else { unreachable!() };
    let words = data.as_chunks().0.iter().step_by(2);
    words.map(|&word| u64::from_le_bytes(word) & ty.element().mask()).collect()
}

#[test]
fn every_function_is_within_its_bound() {
    let mut failures = Vec::new();
    for (&function, ty) in Math::ALL.iter().flat_map(|f| Scalar::FLOATS.map(|ty| (f, ty))) {
        let arguments = arguments(function, ty);
        let results = arguments.iter().zip(computed(function, ty, &arguments));
        let errors =
            results.map(|(&both, result)| (math_error(function, ty, both, result), both, result));
        let (error, [x, y], result) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let line = format!(
            "{} of {ty:?}: {error:.2} at {x:#x}, {y:#x}, giving {result:#x}",
            function.name()
        );
        println!("{line}");
        failures.extend((error > function.bound(ty).into()).then_some(line));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
