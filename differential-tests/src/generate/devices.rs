//! Prints, and images. A kernel reads one picture, and each work-item writes its own column of a canvas.

use gen_isa::{AddressingMode, ChannelOrder, ChannelType, Filter, ImageFormat, ImageShape};
use genlab_ir::{
    Binary, Cast, Feature, ImageAction, ImageKind, ImageOp, ImageProperty, Op, Opaque, Sampler,
    Scalar, Value,
};
use genlab_launch::{Buffer, Element, Format, HostArgument};

use super::choices::Choices;
use super::profile::Profile;
use super::{Generator, Spread};

/// The picture's extent along each coordinate that it has.
const PICTURE_SIZE: [u32; 3] = [4, 2, 2];
const CANVAS_ROWS: u32 = 2;

impl Profile {
    fn picture_kind(&self) -> ImageKind {
        use ImageKind::*;
        [TwoD, OneD, ThreeD, TwoD, OneDArray, TwoDArray][self.favourite / 2 % 6]
    }

    /// The type of the colours of both images.
    fn component(&self) -> Scalar {
        if self.allows(Scalar::F32) && self.favourite.is_multiple_of(2) {
            Scalar::F32
        } else {
            Scalar::I32
        }
    }
}

impl Generator<'_> {
    /// Adds the last parameters.
    pub(super) fn add_images(&mut self) {
        let image = |kind, is_read| Opaque::Image { kind, is_read, is_written: !is_read };
        let (picture, canvas) =
            (image(self.profile.picture_kind(), true), image(ImageKind::TwoD, false));
        for (name, opaque) in
            [("picture", picture), ("canvas", canvas), ("sampler", Opaque::Sampler)]
        {
            self.kernel.add_parameter(name, opaque.ty().into(), Some(&opaque.to_string()));
        }
    }

    /// In so many of a hundred calls, prints or uses the images, if the kernel may.
    pub(super) fn use_devices(&mut self, percent: usize) {
        let Some(global_id) = self.memory.launch.as_ref().map(|launch| launch.global_id) else {
            return;
        };
        if self.profile.has(Feature::Printing) && self.choices.percent(percent) {
            self.print();
        }
        if self.profile.has(Feature::Images) && self.choices.percent(percent) {
            self.use_images(global_id);
        }
    }

    fn table_of(&mut self, text: &str) -> Value {
        self.kernel.add_table(text.bytes().chain([0]).collect())
    }

    fn print(&mut self) {
        let (mut format, mut arguments) = (format!("{}:", self.choices.below(100)), Vec::new());
        for _ in 0..self.choices.between(0, 4) {
            if self.choices.percent(10) {
                format += " %s";
                arguments.push(self.table_of("text"));
                continue;
            }
            let scalar =
                Some(self.any_scalar()).filter(|it| it.bytes() >= 4).unwrap_or(Scalar::I32);
            let len = if self.profile.has(Feature::Vectors) {
                self.choices.pick(&[1, 1, 2, 3, 4])
            } else {
                1
            };
            let spread = self.any_spread();
            let value = self.expression(scalar.times(len), spread, 1);
            arguments.push(self.without_nan(value));
            let vector = if len > 1 { format!("v{len}") } else { String::new() };
            let size = match (scalar.bytes(), len) {
                (8, _) => "l",
                (_, 1) => "",
                _ => "hl",
            };
            format += &format!(" %{vector}{size}{}", if scalar.is_float() { 'a' } else { 'x' });
        }
        let format = self.table_of(&(format + "\n"));
        for argument in arguments {
            self.kernel.append(self.block, Op::PrintArgument, &[argument], None);
        }
        self.kernel.append(self.block, Op::Print, &[format], None);
    }

    fn use_images(&mut self, global_id: Value) {
        let [picture, canvas, sampler] =
            [3, 2, 1].map(|back| (self.kernel.parameters().len() - back) as u8);
        let image = |parameter, action| Op::Image(ImageOp { parameter, action });
        let (colour, spread) = (self.profile.component().times(4), self.any_spread());
        if self.choices.percent(15) {
            let action = ImageAction::Query(self.choices.pick(&[
                ImageProperty::Width,
                ImageProperty::ChannelOrder,
                ImageProperty::ChannelType,
            ]));
            let parameter = self.choices.pick(&[picture, canvas]);
            let fact = self.builder().inst(image(parameter, action), &[], Scalar::I32);
            self.keep(fact, Spread::Uniform);
        }
        if self.choices.percent(35) {
            let value = self.expression(colour, spread, 1);
            let row = self.choices.below(CANVAS_ROWS as usize) as u64;
            let (value, row) = (self.without_nan(value), self.kernel.constant(Scalar::I32, row));
            let at = self.builder().vector(&[global_id, row]);
            return self.kernel.append(
                self.block,
                image(canvas, ImageAction::Write),
                &[at, value],
                None,
            );
        }
        let action = match self.choices.below(if self.profile.allows(Scalar::F32) { 3 } else { 1 })
        {
            0 => ImageAction::Read,
            1 => ImageAction::Sample(Sampler::Parameter(sampler)),
            _ => ImageAction::Sample(Sampler::Constant(
                Sampler::NEAREST | self.choices.pick(&[2, 3, 4, 5, 7, 9]),
            )),
        };
        let coordinates = self.profile.picture_kind().coordinates();
        let coordinate = |&extent: &u32| {
            let number = self.leaf(Scalar::I32.into(), spread);
            self.builder().formula([number], |[number]| match action {
                ImageAction::Read => number.op(Binary::URem, u64::from(extent)),
                // From -2 to 6, and never between two pixels.
                _ => (number & 127).cast(Cast::UToF, Scalar::F32).fma(1.0 / 16.0, 1.0 / 32.0 - 2.0),
            })
        };
        let at: Vec<Value> = PICTURE_SIZE[..coordinates].iter().map(coordinate).collect();
        let at = self.builder().vector(&at);
        let value = self.builder().inst(image(picture, action), &[at], colour);
        self.keep(value, spread);
    }
}

/// Only what has one right result: no filter, and no curve.
pub(super) fn argument(
    choices: &mut Choices<'_>,
    profile: &Profile,
    opaque: Opaque,
) -> HostArgument {
    use AddressingMode::*;
    use ChannelType::*;
    let Opaque::Image { kind, is_read, .. } = opaque else {
        let addressing = choices.pick(&[ClampToEdge, Clamp, Repeat, MirroredRepeat]);
        let is_normalized = matches!(addressing, Repeat | MirroredRepeat) || choices.percent(50);
        return HostArgument::Sampler(gen_isa::Sampler {
            is_normalized,
            addressing,
            filter: Filter::Nearest,
        });
    };
    let ty = choices.pick(match profile.component() {
        Scalar::F32 => &[Float, HalfFloat, UnormInt8, UnormInt16, SnormInt8, SnormInt16],
        _ => &[SignedInt8, SignedInt16, SignedInt32, UnsignedInt8, UnsignedInt16, UnsignedInt32],
    });
    let order =
        choices.pick(&[ChannelOrder::Rgba, ChannelOrder::Rgba, ChannelOrder::R, ChannelOrder::Rg]);
    let format = ImageFormat::new(order, ty).expect("these orders take any type");
    let size = match is_read {
        true => std::array::from_fn(
            |axis| if axis < kind.coordinates() { PICTURE_SIZE[axis] } else { 1 },
        ),
        false => [profile.global_size.iter().product(), CANVAS_ROWS, 1],
    };
    let kind = gen_isa::ImageKind::from_name(kind.name()).expect("both have OpenCL's names");
    let shape = ImageShape::packed(kind, format, size);
    let byte = |_| if is_read { choices.below(256) as u8 } else { 0xa5 };
    let bytes = (0..shape.bytes().unwrap_or(0)).map(byte).collect();
    let buffer = Buffer::new(bytes, Format { element: Element::Uchar, hex: true }, !is_read);
    HostArgument::Buffer(Buffer { image: Some(shape), ..buffer })
}
