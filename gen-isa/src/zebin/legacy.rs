//! The container that `ocloc` writes by default, read into the same types as a zebin.
//!
//! One ELF section holds a header, the program's *patch tokens*, and the kernels. A kernel is a
//! header, a name, code, ready-made state heaps, and tokens of its own. A token is a kind, a size
//! and dwords; the names here follow `patch_list.h` in Intel's compiler.

use super::description::{DeviceId, Obstacle, walk_order, with_registers};
use super::images::{legacy_property, legacy_sampler};
use super::metadata::argument;
use super::*;
use crate::{
    ArgumentKind, Binding, KernelInfo, PayloadContent, PayloadField, SamplerSlot, SamplerSource,
    SimdWidth,
};

pub(super) const SECTION: &str = "Intel(R) OpenCL Device Binary";
const MAGIC: u32 = 0x494E_5443;

mod token {
    pub const SAMPLER_STATE: u32 = 5;
    pub const BINDING_TABLE: u32 = 8;
    pub const IMAGE_ARGUMENT: u32 = 12;
    pub const LOCAL_SURFACE: u32 = 15;
    pub const SAMPLER_ARGUMENT: u32 = 16;
    pub const DATA_PARAMETER: u32 = 17;
    pub const SCRATCH: u32 = 18;
    pub const THREAD_PAYLOAD: u32 = 22;
    pub const EXECUTION_ENVIRONMENT: u32 = 23;
    pub const ARGUMENT_INFO: u32 = 26;
    pub const ATTRIBUTES: u32 = 27;
    pub const STRING: u32 = 28;
    pub const GLOBAL_ARGUMENT: u32 = 30;
    pub const CONSTANT_ARGUMENT: u32 = 31;
    pub const PRINTF_SURFACE: u32 = 33;
    pub const PRIVATE_SURFACE: u32 = 38;
    pub const GLOBAL_DATA: u32 = 41;
    pub const CONSTANT_DATA: u32 = 42;
    pub const GLOBAL_DATA_SURFACE: u32 = 43;
    pub const CONSTANT_DATA_SURFACE: u32 = 44;
    pub const POINTER_IN_GLOBAL_DATA: u32 = 47;
    pub const POINTER_IN_CONSTANT_DATA: u32 = 48;
    pub const RELOCATION_TABLE: u32 = 54;
    /// They describe the hardware's state heaps, debugging or exported symbols.
    pub const IRRELEVANT: [u32; 9] = [2, 10, 19, 21, 25, 51, 52, 53, 57];
}

fn corrupt(problem: &str) -> ZebinError {
    ZebinError::Corrupt(format!("its legacy container {problem}"))
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: u32) -> Result<&'a [u8], ZebinError> {
        self.0.split_off(..count as usize).ok_or_else(|| corrupt("is cut short"))
    }

    fn dwords<const N: usize>(&mut self) -> Result<[u32; N], ZebinError> {
        let (dwords, _) = self.bytes(4 * N as u32)?.as_chunks();
        Ok(std::array::from_fn(|index| u32::from_le_bytes(dwords[index])))
    }

    /// The next `N` dwords of a token that has grown over the years. Those that it lacks are 0.
    fn optional_dwords<const N: usize>(&mut self) -> [u32; N] {
        std::array::from_fn(|_| self.dwords().map_or(0, |[dword]| dword))
    }

    /// Text that is padded with zeros to `count` bytes.
    fn padded(&mut self, count: u32) -> Result<&'a [u8], ZebinError> {
        Ok(self.bytes(count)?.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    fn text(&mut self, count: u32) -> Result<String, ZebinError> {
        Ok(String::from_utf8_lossy(self.padded(count)?).into_owned())
    }

    fn token(&mut self) -> Result<Option<(u32, Self)>, ZebinError> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let [kind, size] = self.dwords()?;
        Ok(Some((kind, Self(self.bytes(size.wrapping_sub(8))?))))
    }
}

pub(super) fn read(section: &[u8]) -> Result<Zebin, ZebinError> {
    let mut file = Reader(section);
    let [magic, _version, core, pointer_bytes, kernels, _stepping, token_bytes] = file.dwords()?;
    if magic != MAGIC {
        return Err(corrupt("has the wrong magic number"));
    }
    let isa = DeviceId::CoreFamily(core).isa()?;
    if pointer_bytes != 8 {
        return Err(ZebinError::Unsupported("a device without 64-bit pointers".into()));
    }
    let mut zebin = Zebin { isa, ..program_data(Reader(file.bytes(token_bytes)?))? };
    for _ in 0..kernels {
        let [_checksum, _hash, _, name, tokens] = file.dwords()?;
        let [padded_code, general_state, dynamic_state, surface_state, code] = file.dwords()?;
        let name = file.text(name)?;
        let code = Reader(file.bytes(padded_code)?).bytes(code)?.to_vec();
        file.bytes(general_state)?;
        let heaps = [file.bytes(dynamic_state)?, file.bytes(surface_state)?];
        let tokens = Reader(file.bytes(tokens)?);
        if name == SHARED_CODE {
            continue;
        }
        match describe(isa, &name, heaps, tokens) {
            Ok(info) => zebin.kernels.push(Kernel { info, code }),
            Err(Obstacle::Needs(needs)) => {
                zebin.unsupported_kernels.push(UnsupportedKernel { name, needs, code });
            }
            Err(Obstacle::Damage(error)) => return Err(error),
        }
    }
    Ok(zebin)
}

/// A program with no kernels yet, but its variables and the pointers among them.
fn program_data(mut tokens: Reader) -> Result<Zebin, ZebinError> {
    let mut zebin = Zebin::default();
    while let Some((kind, mut fields)) = tokens.token()? {
        let data_kind = |is_global| if is_global { DataKind::Global } else { DataKind::Constant };
        let section = |kind| {
            let index = zebin.data.iter().position(|section| section.kind == kind);
            index.map(Section::Data).ok_or_else(|| corrupt("has a pointer to no data"))
        };
        match kind {
            token::GLOBAL_DATA | token::CONSTANT_DATA => {
                let is_global = kind == token::GLOBAL_DATA;
                let size =
                    if is_global { fields.dwords::<3>()?[2] } else { fields.dwords::<2>()?[1] };
                if section(data_kind(is_global)).is_ok() {
                    return Err(corrupt("has two blocks of one kind of data"));
                }
                // The bytes follow the token, whose size leaves them out.
                let bytes = tokens.bytes(size)?.to_vec();
                zebin.data.push(DataSection { kind: data_kind(is_global), bytes });
            }
            token::POINTER_IN_GLOBAL_DATA | token::POINTER_IN_CONSTANT_DATA => {
                let [_, offset, _, target_is_constant] = fields.dwords()?;
                let target = data_kind(target_is_constant == 0);
                let relocation = Relocation {
                    section: section(data_kind(kind == token::POINTER_IN_GLOBAL_DATA))?,
                    offset,
                    kind: RelocationKind::Address,
                    symbol: target.section_name().into(),
                    target: Some((section(target)?, 0)),
                };
                relocation.range_in(&zebin)?;
                zebin.relocations.push(relocation);
            }
            _ if token::IRRELEVANT.contains(&kind) => {}
            _ => return Err(ZebinError::Unsupported(format!("the legacy patch token {kind}"))),
        }
    }
    Ok(zebin)
}

fn describe(
    isa: Isa,
    name: &str,
    [dynamic_heap, surface_heap]: [&[u8]; 2],
    mut tokens: Reader,
) -> Result<KernelInfo, Obstacle> {
    let needs = |what: &str| Err(Obstacle::Needs(what.into()));
    let mut info = KernelInfo::new(name, isa, SimdWidth::Simd8);
    // The binding table lists surfaces by their offsets in the heap, and so do arguments.
    let (mut table, mut surfaces, mut implicit_surfaces) = (Vec::new(), Vec::new(), Vec::new());
    // The same goes for samplers. One that no argument names is a constant.
    let (mut sampler_table, mut sampler_arguments, mut images) =
        (Vec::new(), Vec::new(), Vec::new());
    let mut private_bytes_per_lane = 0;

    while let Some((kind, mut fields)) = tokens.token()? {
        let mut address = |offset, bytes, content| {
            info.payload.push(PayloadField { offset, bytes, content });
        };
        match kind {
            token::DATA_PARAMETER => add_parameter(&mut info.payload, fields.dwords()?)?,
            token::GLOBAL_ARGUMENT | token::CONSTANT_ARGUMENT => {
                let [argument, surface, offset, bytes] = fields.dwords()?;
                address(offset, bytes, PayloadContent::BufferAddress { argument });
                surfaces.push((surface, argument));
            }
            token::PRINTF_SURFACE | token::GLOBAL_DATA_SURFACE | token::CONSTANT_DATA_SURFACE => {
                let [_, surface, offset, bytes] = fields.dwords()?;
                let content = match kind {
                    token::PRINTF_SURFACE => PayloadContent::PrintfBuffer,
                    token::GLOBAL_DATA_SURFACE => PayloadContent::GlobalData,
                    _ => PayloadContent::ConstantData,
                };
                address(offset, bytes, content);
                implicit_surfaces.push((surface, content));
            }
            token::PRIVATE_SURFACE => {
                let [_, offset, bytes, size, is_per_lane] = fields.dwords()?;
                address(offset, bytes, PayloadContent::PrivateBase);
                match is_per_lane {
                    0 => info.stateless_private_bytes = size,
                    _ => private_bytes_per_lane = size,
                }
            }
            token::BINDING_TABLE => {
                let [offset, count] = fields.dwords()?;
                let mut entries = Reader(surface_heap);
                entries.bytes(offset)?;
                table = (0..count).map(|_| entries.dwords::<1>()).collect::<Result<_, _>>()?;
            }
            token::LOCAL_SURFACE => [_, info.local_bytes] = fields.dwords()?,
            token::SCRATCH => [_, info.scratch_bytes] = fields.dwords()?,
            token::THREAD_PAYLOAD => add_thread_payload(&mut info, fields)?,
            token::EXECUTION_ENVIRONMENT => add_environment(&mut info, fields)?,
            token::ARGUMENT_INFO => {
                let [index, sizes @ ..] = fields.dwords::<6>()?;
                let [space, access, name, ty, qualifiers] = sizes.map(|size| fields.text(size));
                let described = argument(&name?, &ty?, [&space?, &access?, &qualifiers?])
                    .filter(|_| index as usize == info.arguments.len());
                info.arguments.push(described.ok_or_else(|| corrupt("has a malformed argument"))?);
            }
            token::ATTRIBUTES => {
                let [size] = fields.dwords()?;
                add_hints(&mut info, &fields.text(size)?);
            }
            token::STRING => {
                let [index, size] = fields.dwords()?;
                info.printf_strings.insert(index, unescape(fields.padded(size)?));
            }
            token::IMAGE_ARGUMENT => {
                let [argument, _, surface] = fields.dwords()?;
                surfaces.push((surface, argument));
                images.push(argument);
            }
            token::SAMPLER_ARGUMENT => {
                let [argument, _, state] = fields.dwords()?;
                sampler_arguments.push((state, argument));
            }
            token::SAMPLER_STATE => {
                let [offset, count] = fields.dwords()?;
                let mut states = Reader(dynamic_heap);
                states.bytes(offset)?;
                let place = |index: u32| offset + index * size_of::<[u32; 4]>() as u32;
                let state = |index| states.dwords::<4>().map(|state| (place(index), state));
                sampler_table = (0..count).map(state).collect::<Result<_, _>>()?;
            }
            token::RELOCATION_TABLE if fields.dwords()? == [0] => {}
            token::RELOCATION_TABLE => return needs("relocations in the legacy container"),
            _ if token::IRRELEVANT.contains(&kind) => {}
            _ => return needs(&format!("the legacy patch token {kind}")),
        }
    }

    if private_bytes_per_lane > 0 {
        info.stateless_private_bytes = private_bytes_per_lane.saturating_mul(info.simd.lanes());
    }
    for (index, [entry]) in (0..=u8::MAX).zip(table) {
        let bound = surfaces.iter().find(|&&(surface, _)| surface == entry);
        info.bindings.extend(bound.map(|&(_, argument)| Binding { index, argument }));
        let bound = implicit_surfaces.iter().find(|&&(surface, _)| surface == entry);
        info.implicit_bindings.extend(bound.map(|&(_, content)| (index, content)));
    }
    for (index, (place, state)) in (0..=u8::MAX).zip(sampler_table) {
        let source = match sampler_arguments.iter().find(|&&(named, _)| named == place) {
            Some(&(_, argument)) => SamplerSource::Argument(argument),
            None => SamplerSource::Inline(legacy_sampler(state)?),
        };
        info.samplers.push(SamplerSlot { index: Some(index), source });
    }
    let mut images = images.iter().filter_map(|&argument| info.arguments.get(argument as usize));
    if let Some(other) = images.find(|image| !matches!(image.kind, ArgumentKind::Image(..))) {
        return needs(&format!("an `{}`", other.type_name));
    }
    if info.unlisted_argument().is_some() {
        return Err(corrupt("uses an argument that it does not list").into());
    }
    info.check_payload_fits()?;
    Ok(info)
}

fn add_thread_payload(info: &mut KernelInfo, mut fields: Reader) -> Result<(), Obstacle> {
    let [header, x, y, z, flattened] = fields.dwords()?;
    info.local_id_dimensions = match [x, y, z] {
        [0, 0, 0] | [1, 0, 0] | [1, 1, 0] | [1, 1, 1] => x + y + z,
        _ => return Err(Obstacle::Needs("a local id without those before it".into())),
    };
    let [.., stage_in_origin, stage_in_size, load_prologue, id_prologue, inline_data] =
        fields.optional_dwords::<10>();
    let [stack_id, generated_ids] = fields.optional_dwords();
    refuse_any([
        (header, "a header in its thread payload"),
        (flattened, "a flattened local id"),
        (stage_in_origin | stage_in_size, "a stage-in grid"),
        (load_prologue | id_prologue, "a second entry point"),
        (inline_data, "inline data"),
        (stack_id, "ray tracing"),
        (generated_ids, "local ids that the hardware generates"),
    ])
}

fn add_environment(info: &mut KernelInfo, mut fields: Reader) -> Result<(), Obstacle> {
    let [x, y, z, lanes, _, barriers] = fields.dwords()?;
    let simd = SimdWidth::from_lanes(lanes);
    info.simd = simd.ok_or_else(|| Obstacle::Needs(format!("SIMD{lanes}")))?;
    info.required_group_size = (x != 0).then_some([x, y, z]);
    info.uses_barrier = barriers != 0;

    // The fields left unnamed tell the driver about preemption, caches and what the code contains.
    let [.., enqueues] = fields.optional_dwords::<5>();
    let [.., scratch_spaces, _, initializer, finalizer] = fields.optional_dwords::<7>();
    let [_, _, registers, order] = fields.optional_dwords();
    let [_, systolic, ray_tracing, .., bindless] = fields.optional_dwords::<7>();
    with_registers(info.isa, registers)?;
    info.walk_order = walk_order([0, 2, 4].map(|shift| order >> shift & 3))?;
    refuse_any([
        (enqueues, "enqueues from the device"),
        (scratch_spaces, "a second scratch space"),
        (initializer | finalizer, "to run when its program is loaded or unloaded"),
        (systolic, "systolic instructions"),
        (ray_tracing, "ray tracing"),
        (bindless, "bindless surfaces"),
    ])
}

/// Fails with the first feature whose field is set.
fn refuse_any<const N: usize>(features: [(u32, &str); N]) -> Result<(), Obstacle> {
    let needed = features.into_iter().find(|&(field, _)| field != 0);
    needed.map_or(Ok(()), |(_, feature)| Err(Obstacle::Needs(feature.into())))
}

fn add_parameter(payload: &mut Vec<PayloadField>, fields: [u32; 5]) -> Result<(), Obstacle> {
    let [kind, argument, offset, bytes, source_offset] = fields;
    let mut push = |content| {
        payload.push(PayloadField { offset, bytes, content });
        Ok(())
    };
    let vector = match kind {
        1 => return push(PayloadContent::Value { argument, source_offset }),
        5 => return push(PayloadContent::WorkDimensions),
        8 => return push(PayloadContent::LocalOffset { argument, alignment: source_offset }),
        42 => return push(PayloadContent::BufferOffset { argument }),
        // The id of an object for enqueues from the device, and a promise that a buffer is reached only
        // through its surface.
        35 | 43 => return Ok(()),
        _ if let Some(property) = legacy_property(kind) => {
            return push(PayloadContent::Property { argument, property });
        }
        2 => PayloadContent::LocalSize,
        3 => PayloadContent::GlobalSize,
        4 => PayloadContent::GroupCount,
        16 => PayloadContent::GlobalOffset,
        28 => PayloadContent::EnqueuedLocalSize,
        _ => return Err(Obstacle::Needs(format!("the legacy data parameter {kind}"))),
    };
    if source_offset == 0 {
        return push(vector);
    }
    // x, y and z each have a token, and lie side by side.
    let start = PayloadField {
        offset: offset.wrapping_sub(source_offset),
        bytes: source_offset,
        content: vector,
    };
    let field = payload.iter_mut().find(|field| **field == start);
    let field = field.ok_or_else(|| Obstacle::Needs("a size whose x, y and z lie apart".into()))?;
    field.bytes = field.bytes.saturating_add(bytes);
    Ok(())
}

/// `attributes` is such as `vec_type_hint(uint4) work_group_size_hint(2,1,1)`.
fn add_hints(info: &mut KernelInfo, attributes: &str) {
    let value = |name| Some(attributes.split_once(name)?.1.split_once(')')?.0);
    info.vector_type_hint = value("vec_type_hint(").map(String::from);
    info.required_sub_group_size =
        value("intel_reqd_sub_group_size(").and_then(|size| size.parse().ok());
    info.group_size_hint = value("work_group_size_hint(").and_then(|sizes| {
        let sizes: Option<Vec<u32>> = sizes.split(',').map(|size| size.parse().ok()).collect();
        sizes?.try_into().ok()
    });
}

/// Strings are stored with C's escapes.
fn unescape(escaped: &[u8]) -> Vec<u8> {
    let mut bytes = escaped.iter().copied();
    let next = || match bytes.next()? {
        b'\\' => bytes.next().map(|letter| {
            // These stand for the codes 7 to 13.
            (7..)
                .zip(b"abtnvfr")
                .find(|&(_, &known)| known == letter)
                .map_or(letter, |(code, _)| code)
        }),
        byte => Some(byte),
    };
    std::iter::from_fn(next).collect()
}
