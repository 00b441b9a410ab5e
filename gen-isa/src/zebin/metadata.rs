//! The YAML of `.ze_info`, to and from [`KernelInfo`].
//!
//! The structs mirror the file. [`super::keys`] decides about the keys that they lack, but for
//! those of a [`Signature`], which only the host asks for.

use std::collections::HashSet;

use serde::{Deserialize, Deserializer, Serialize};

use super::description::{Obstacle, walk_order, with_registers};
use super::images::{self, InlineSampler, OpaqueKeys};
use super::keys::{self, OtherKeys};
use super::{SHARED_CODE, UnsupportedKernel, ZebinError};
use crate::{
    ArgumentInfo, ArgumentKind, Binding, Isa, KernelInfo, PayloadContent, PayloadField,
    SamplerSource, SimdWidth, WalkOrder,
};

/// The version that is written. Any with the same major number is read.
pub(super) const VERSION: &str = "1.20";

/// A kernel takes a few hundred nodes of YAML.
const MAX_NODES: usize = 1 << 22;
/// Far more than the registers hold, yet harmless for a driver to allocate.
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

/// Stands for an empty list of qualifiers.
const NONE: &str = "NONE";
/// The `addrmode` of a field that holds the place of a surface.
const BINDLESS: &str = "bindless";

/// The payload fields that belong to no argument.
const IMPLICIT_FIELDS: [(&str, PayloadContent); 11] = [
    ("global_id_offset", PayloadContent::GlobalOffset),
    ("global_size", PayloadContent::GlobalSize),
    ("local_size", PayloadContent::LocalSize),
    ("enqueued_local_size", PayloadContent::EnqueuedLocalSize),
    ("group_count", PayloadContent::GroupCount),
    ("work_dimensions", PayloadContent::WorkDimensions),
    ("private_base_stateless", PayloadContent::PrivateBase),
    ("implicit_arg_buffer", PayloadContent::ImplicitArguments),
    ("printf_buffer", PayloadContent::PrintfBuffer),
    ("const_base", PayloadContent::ConstantData),
    ("global_base", PayloadContent::GlobalData),
];

const ADDRESS_QUALIFIERS: [(&str, ArgumentKind); 4] = [
    ("__private", ArgumentKind::Value),
    ("__global", ArgumentKind::GlobalBuffer),
    ("__constant", ArgumentKind::ConstantBuffer),
    ("__local", ArgumentKind::Local),
];

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A number that the file may give as -1 for none.
fn unless_minus_one<'de, D: Deserializer<'de>, T: TryFrom<i64>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    let number = i64::deserialize(from)?;
    let out_of_range = |_| serde::de::Error::custom(format!("{number} is out of range"));
    (number != -1).then(|| T::try_from(number).map_err(out_of_range)).transpose()
}

#[derive(Deserialize, Serialize)]
struct Document {
    version: String,
    #[serde(default)]
    kernels: Vec<KernelEntry>,
    #[serde(default)]
    kernels_misc_info: Vec<Signature>,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Deserialize, Serialize)]
struct KernelEntry {
    name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    user_attributes: Attributes,
    execution_env: Environment,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    payload_arguments: Vec<PayloadEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    per_thread_payload_arguments: Vec<PayloadEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    binding_table_indices: Vec<BindingEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    per_thread_memory_buffers: Vec<MemoryEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inline_samplers: Vec<InlineSampler>,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Default, PartialEq, Deserialize, Serialize)]
struct Attributes {
    #[serde(skip_serializing_if = "Option::is_none")]
    vec_type_hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    intel_reqd_sub_group_size: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_group_size_hint: Option<[u32; 3]>,
    /// Why the compiler gave up on the kernel.
    #[serde(skip_serializing)]
    invalid_kernel: Option<String>,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Deserialize, Serialize)]
struct Environment {
    #[serde(default, skip_serializing_if = "is_default")]
    barrier_count: u32,
    grf_count: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    has_stack_calls: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    inline_data_payload_size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    required_work_group_size: Option<[u32; 3]>,
    simd_size: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    slm_size: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    slm_alloc_mode: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_group_walk_order_dimensions: Option<[u32; 3]>,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Default, Deserialize, Serialize)]
struct PayloadEntry {
    arg_type: String,
    #[serde(
        default,
        deserialize_with = "unless_minus_one",
        skip_serializing_if = "Option::is_none"
    )]
    offset: Option<u32>,
    #[serde(default)]
    size: u32,
    #[serde(
        default,
        deserialize_with = "unless_minus_one",
        skip_serializing_if = "Option::is_none"
    )]
    arg_index: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    addrmode: String,
    #[serde(default, skip_serializing_if = "is_default")]
    addrspace: String,
    #[serde(default, skip_serializing_if = "is_default")]
    access_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    slm_alignment: Option<u32>,
    #[serde(
        default,
        deserialize_with = "unless_minus_one",
        skip_serializing_if = "Option::is_none"
    )]
    source_offset: Option<u32>,
    #[serde(
        default,
        deserialize_with = "unless_minus_one",
        skip_serializing_if = "Option::is_none"
    )]
    bti_value: Option<u8>,
    #[serde(flatten)]
    opaque: OpaqueKeys,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Deserialize, Serialize)]
struct BindingEntry {
    bti_value: u8,
    arg_index: u32,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Deserialize, Serialize)]
struct MemoryEntry {
    #[serde(rename = "type")]
    kind: String,
    usage: String,
    size: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    is_simt_thread: bool,
    #[serde(flatten, skip_serializing)]
    other: OtherKeys,
}

#[derive(Deserialize, Serialize)]
struct Signature {
    name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    args_info: Vec<ArgumentEntry>,
}

#[derive(Deserialize, Serialize)]
struct ArgumentEntry {
    index: usize,
    #[serde(default)]
    name: String,
    address_qualifier: String,
    #[serde(default)]
    access_qualifier: String,
    /// The type and its size, as in `int*;8`.
    type_name: String,
    #[serde(default)]
    type_qualifiers: String,
}

fn invalid(kernel: &str, problem: String) -> Obstacle {
    ZebinError::Metadata(format!("`{kernel}` {problem}")).into()
}

/// Describes each kernel, or says what it needs that cannot be described. Code is left empty.
pub(super) fn read(
    isa: Isa,
    yaml: &[u8],
) -> Result<Vec<Result<KernelInfo, UnsupportedKernel>>, ZebinError> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_nodes: MAX_NODES, max_events: 2 * MAX_NODES },
    };
    let document: Document = serde_saphyr::from_slice_with_options(yaml, options)
        .map_err(|error| ZebinError::Metadata(error.without_snippet().to_string()))?;
    if document.version.split('.').next() != VERSION.split('.').next() {
        return Err(ZebinError::Unsupported(format!(".ze_info version {}", document.version)));
    }
    document.other.check(&keys::DOCUMENT).map_err(ZebinError::Unsupported)?;
    let mut names = HashSet::new();
    if let Some(entry) = document.kernels.iter().find(|entry| !names.insert(&entry.name)) {
        return Err(ZebinError::Metadata(format!("`{}` is listed twice", entry.name)));
    }
    let describe = |entry: &KernelEntry| {
        let name = entry.name.clone();
        let signature = document.kernels_misc_info.iter().find(|signature| signature.name == name);
        match entry.describe(isa, signature.map_or(&[], |signature| &signature.args_info)) {
            Ok(info) => Ok(Ok(info)),
            Err(Obstacle::Needs(needs)) => {
                Ok(Err(UnsupportedKernel { name, needs, code: Vec::new() }))
            }
            Err(Obstacle::Damage(error)) => Err(error),
        }
    };
    document.kernels.iter().filter(|entry| entry.name != SHARED_CODE).map(describe).collect()
}

impl KernelEntry {
    fn describe(&self, isa: Isa, arguments: &[ArgumentEntry]) -> Result<KernelInfo, Obstacle> {
        if let Some(reason) = &self.user_attributes.invalid_kernel {
            return Err(Obstacle::Needs(format!("what its compiler lacked (`{reason}`)")));
        }
        let environment = &self.execution_env;
        let isa = with_registers(isa, environment.grf_count)?;
        let simd = SimdWidth::from_lanes(environment.simd_size)
            .ok_or_else(|| Obstacle::Needs(format!("SIMD{}", environment.simd_size)))?;
        let mut info = KernelInfo::new(&self.name, isa, simd);
        info.local_bytes = environment.slm_size;
        info.uses_barrier = environment.barrier_count > 0;
        info.has_stack_calls = environment.has_stack_calls;
        info.inline_bytes = environment.inline_data_payload_size;
        if info.inline_bytes > isa.walker().inline_bytes() {
            return Err(Obstacle::Needs(format!("{} bytes of inline data", info.inline_bytes)));
        }
        info.has_absolute_local_offsets = match environment.slm_alloc_mode {
            mode @ (0 | 1) => mode == 1,
            mode => return Err(Obstacle::Needs(format!("`slm_alloc_mode` {mode}"))),
        };
        info.required_group_size =
            environment.required_work_group_size.filter(|&size| size != [0; 3]);
        info.walk_order =
            walk_order(environment.work_group_walk_order_dimensions.unwrap_or_default())?;
        info.group_size_hint = self.user_attributes.work_group_size_hint;
        info.required_sub_group_size = self.user_attributes.intel_reqd_sub_group_size;
        info.vector_type_hint = self.user_attributes.vec_type_hint.clone();

        for PayloadEntry { arg_type, offset, size, .. } in &self.per_thread_payload_arguments {
            let dimensions = (1..=3).find(|dimensions| dimensions * local_id_bytes(&info) == *size);
            info.local_id_dimensions = dimensions
                .filter(|_| arg_type == "local_id" && offset.unwrap_or(0) == 0)
                .ok_or_else(|| Obstacle::Needs(format!("{size} bytes a thread of `{arg_type}`")))?;
        }
        for entry in &self.payload_arguments {
            let content = match entry.addrspace.as_str() {
                "sampler" => entry.opaque.add_sampler(
                    &mut info,
                    entry.arg_index,
                    entry.addrmode == BINDLESS,
                    &self.inline_samplers,
                )?,
                _ => entry.content(&self.name)?,
            };
            match (entry.bti_value, content) {
                (Some(index), Some(content)) if is_implicit_buffer(content) => {
                    info.implicit_bindings.insert(index, content);
                }
                (Some(_), _) => {
                    return Err(Obstacle::Needs(format!("a `bti_value` on `{}`", entry.arg_type)));
                }
                (None, Some(_)) if entry.offset.is_none() => {
                    return Err(invalid(
                        &self.name,
                        format!("has no offset for `{}`", entry.arg_type),
                    ));
                }
                (None, _) => {}
            }
            let field = |(offset, content)| PayloadField { offset, bytes: entry.size, content };
            let is_surface = entry.addrmode == BINDLESS && entry.addrspace != "sampler";
            let fields = if is_surface { &mut info.bindless } else { &mut info.payload };
            fields.extend(entry.offset.zip(content).map(field));
        }
        info.check_payload_fits()?;
        for (position, entry) in arguments.iter().enumerate() {
            let malformed = || invalid(&self.name, format!("has a malformed argument {position}"));
            info.arguments.push(entry.describe(position).ok_or_else(malformed)?);
        }
        for entry in &self.payload_arguments {
            let argument = entry.arg_index.and_then(|index| info.arguments.get_mut(index as usize));
            if let Some((argument, kind)) = argument.zip(entry.opaque.kind(&entry.access_type)?) {
                argument.kind = kind;
            }
        }
        images::add_inline_samplers(&mut info, &self.inline_samplers)?;
        for &BindingEntry { bti_value: index, arg_index: argument, .. } in
            &self.binding_table_indices
        {
            info.bindings.push(Binding { index, argument });
        }
        if let Some(argument) = info.unlisted_argument() {
            let problem = format!("uses argument {argument} but does not list it");
            return Err(invalid(&self.name, problem));
        }

        for entry in &self.per_thread_memory_buffers {
            let total = match entry.kind.as_str() {
                "scratch" => &mut info.scratch_bytes,
                "global" => &mut info.stateless_private_bytes,
                other => return Err(Obstacle::Needs(format!("per-thread `{other}` memory"))),
            };
            let bytes = entry.size.checked_mul(if entry.is_simt_thread { simd.lanes() } else { 1 });
            *total = bytes
                .and_then(|bytes| total.checked_add(bytes))
                .ok_or_else(|| Obstacle::Needs("4 GiB of memory for each thread".into()))?;
        }
        self.check_other_keys().map_err(Obstacle::Needs)?;
        Ok(info)
    }

    fn check_other_keys(&self) -> Result<(), String> {
        self.other.check(&keys::KERNEL)?;
        self.user_attributes.other.check(&keys::ATTRIBUTES)?;
        self.execution_env.other.check(&keys::ENVIRONMENT)?;
        let mut payload = self.payload_arguments.iter().chain(&self.per_thread_payload_arguments);
        payload.try_for_each(|entry| entry.other.check(&keys::PAYLOAD))?;
        self.binding_table_indices
            .iter()
            .try_for_each(|entry| entry.other.check(&keys::BINDING))?;
        self.per_thread_memory_buffers.iter().try_for_each(|entry| entry.other.check(&keys::MEMORY))
    }
}

/// Whether it is the address of a buffer that is no argument, and may be bound as well.
fn is_implicit_buffer(content: PayloadContent) -> bool {
    use PayloadContent::{ConstantData, GlobalData, PrintfBuffer};
    matches!(content, ConstantData | GlobalData | PrintfBuffer)
}

/// The bytes that one dimension's local ids take.
fn local_id_bytes(info: &KernelInfo) -> u32 {
    info.local_id_registers() * info.isa.grf_bytes()
}

impl PayloadEntry {
    /// What the field holds, or `None` for a buffer that is only bound.
    fn content(&self, kernel: &str) -> Result<Option<PayloadContent>, Obstacle> {
        if let Some((argument, property)) = self.arg_index.zip(images::property(&self.arg_type)) {
            return Ok(Some(PayloadContent::Property { argument, property }));
        }
        if !matches!(self.addrmode.as_str(), "" | "stateless" | "stateful" | BINDLESS | "slm") {
            return Err(Obstacle::Needs(format!("`{}` addressing", self.addrmode)));
        }
        if let Some(&(_, content)) = IMPLICIT_FIELDS.iter().find(|(name, _)| *name == self.arg_type)
        {
            return Ok(Some(content));
        }
        Ok(Some(match (self.arg_type.as_str(), self.addrmode.as_str(), self.arg_index) {
            ("arg_bypointer", "stateful", Some(_)) => return Ok(None),
            ("arg_bypointer", "stateless" | BINDLESS, Some(argument))
            | ("buffer_address", _, Some(argument)) => PayloadContent::BufferAddress { argument },
            ("arg_bypointer", "slm", Some(argument)) => {
                match self.slm_alignment.filter(|&given| given != 0).unwrap_or(16) {
                    alignment if alignment.is_power_of_two() => {
                        PayloadContent::LocalOffset { argument, alignment }
                    }
                    other => return Err(invalid(kernel, format!("has an alignment of {other}"))),
                }
            }
            ("buffer_offset", _, Some(argument)) => PayloadContent::BufferOffset { argument },
            ("buffer_size", _, Some(argument)) => PayloadContent::BufferSize { argument },
            ("arg_byvalue", _, Some(argument)) => {
                PayloadContent::Value { argument, source_offset: self.source_offset.unwrap_or(0) }
            }
            (other, ..) => return Err(Obstacle::Needs(format!("the payload argument `{other}`"))),
        }))
    }
}

impl ArgumentEntry {
    fn describe(&self, position: usize) -> Option<ArgumentInfo> {
        let qualifiers = [&*self.address_qualifier, &self.access_qualifier, &self.type_qualifiers];
        argument(&self.name, &self.type_name, qualifiers).filter(|_| self.index == position)
    }
}

/// An argument from the strings by which both containers describe it.
pub(super) fn argument(
    name: &str,
    type_and_size: &str,
    [address_qualifier, access, qualifiers]: [&str; 3],
) -> Option<ArgumentInfo> {
    let &(_, kind) = ADDRESS_QUALIFIERS.iter().find(|(name, _)| *name == address_qualifier)?;
    let (type_name, bytes) = type_and_size.rsplit_once(';')?;
    let kind = images::kind_of_type(type_name, access).unwrap_or(kind);
    let bytes = bytes.parse().ok().filter(|&bytes| bytes <= MAX_ARGUMENT_BYTES)?;
    let qualifiers = qualifiers.split_whitespace().filter(|&word| word != NONE);
    Some(ArgumentInfo {
        qualifiers: qualifiers.map(String::from).collect(),
        ..ArgumentInfo::new(name.into(), kind, type_name.into(), bytes)
    })
}

/// The YAML that [`read`] turns back into `kernels`.
pub(super) fn write(kernels: &[&KernelInfo]) -> Result<String, ZebinError> {
    for info in kernels {
        if !info.printf_strings.is_empty() {
            return Err(ZebinError::Unsupported(
                "the legacy way to number `printf` strings".into(),
            ));
        }
        if info.samplers.iter().any(|slot| slot.index.is_none()) {
            return Err(ZebinError::Unsupported("writing a bindless sampler".into()));
        }
        let mut fields = info.payload.iter().chain(&info.bindless);
        if fields.any(|field| matches!(field.content, PayloadContent::Literal(_)))
            || !info.implicit_bindings.values().copied().all(is_implicit_buffer)
        {
            return Err(ZebinError::Unsupported("a kernel that is already linked".into()));
        }
    }
    let document = Document {
        version: VERSION.into(),
        kernels: kernels.iter().map(|info| KernelEntry::new(info)).collect(),
        kernels_misc_info: kernels.iter().map(|info| Signature::new(info)).collect(),
        other: OtherKeys::default(),
    };
    let yaml = serde_saphyr::to_string(&document)
        .map_err(|error| ZebinError::Metadata(error.to_string()))?;
    Ok(format!("---\n{yaml}...\n"))
}

impl KernelEntry {
    fn new(info: &KernelInfo) -> Self {
        let entry = |field: &PayloadField| PayloadEntry {
            offset: Some(field.offset),
            size: field.bytes,
            ..PayloadEntry::holding(field.content, info)
        };
        let bindless = |field| PayloadEntry { addrmode: BINDLESS.into(), ..entry(field) };
        let fields = info.payload.iter().map(entry).chain(info.bindless.iter().map(bindless));
        let bound = info.bindings.iter();
        let bound = bound.map(|binding| PayloadEntry::pointer(binding.argument, "stateful", info));
        let samplers = info.samplers.iter().filter_map(|slot| match slot.source {
            SamplerSource::Argument(argument) => Some(PayloadEntry {
                addrspace: "sampler".into(),
                opaque: OpaqueKeys::of_sampler(slot.index),
                ..PayloadEntry::pointer(argument, "stateful", info)
            }),
            SamplerSource::Inline(_) => None,
        });
        let implicit = info.implicit_bindings.iter().map(|(&index, &content)| PayloadEntry {
            offset: None,
            bti_value: Some(index),
            ..PayloadEntry::holding(content, info)
        });
        let local_ids = (info.local_id_dimensions > 0).then(|| PayloadEntry {
            size: info.local_id_dimensions * local_id_bytes(info),
            ..PayloadEntry::new("local_id", None)
        });
        let memory = |kind: &str, usage: &str, size| {
            let (kind, usage) = (kind.into(), usage.into());
            (size > 0).then_some(MemoryEntry {
                kind,
                usage,
                size,
                is_simt_thread: false,
                other: OtherKeys::default(),
            })
        };
        let scratch = memory("scratch", "single_space", info.scratch_bytes);
        let private = memory("global", "private_space", info.stateless_private_bytes);
        Self {
            name: info.name.clone(),
            user_attributes: Attributes {
                intel_reqd_sub_group_size: info.required_sub_group_size,
                vec_type_hint: info.vector_type_hint.clone(),
                work_group_size_hint: info.group_size_hint,
                ..Attributes::default()
            },
            execution_env: Environment {
                barrier_count: info.uses_barrier.into(),
                grf_count: info.isa.grf_count(),
                has_stack_calls: info.has_stack_calls,
                inline_data_payload_size: info.inline_bytes,
                required_work_group_size: info.required_group_size,
                simd_size: info.simd.lanes(),
                slm_size: info.local_bytes,
                slm_alloc_mode: info.has_absolute_local_offsets.into(),
                work_group_walk_order_dimensions: (info.walk_order != WalkOrder::XYZ)
                    .then(|| info.walk_order.dimensions()),
                other: OtherKeys::default(),
            },
            payload_arguments: bound.chain(samplers).chain(fields).chain(implicit).collect(),
            per_thread_payload_arguments: local_ids.into_iter().collect(),
            binding_table_indices: (info.bindings.iter())
                .map(|binding| BindingEntry {
                    bti_value: binding.index,
                    arg_index: binding.argument,
                    other: OtherKeys::default(),
                })
                .collect(),
            per_thread_memory_buffers: scratch.into_iter().chain(private).collect(),
            inline_samplers: info.samplers.iter().filter_map(InlineSampler::new).collect(),
            other: OtherKeys::default(),
        }
    }
}

impl PayloadEntry {
    fn new(arg_type: &str, arg_index: Option<u32>) -> Self {
        Self { arg_type: arg_type.into(), offset: Some(0), arg_index, ..Self::default() }
    }

    fn pointer(argument: u32, addrmode: &str, info: &KernelInfo) -> Self {
        let mut opaque = OpaqueKeys::default();
        let (addrspace, access_type) = match info.arguments.get(argument as usize).map(|a| a.kind) {
            Some(ArgumentKind::Image(kind, access)) => {
                opaque = OpaqueKeys::of_image(kind);
                ("image", images::access_names(access)[1])
            }
            Some(ArgumentKind::ConstantBuffer) => ("constant", "readonly"),
            Some(ArgumentKind::Local) => ("local", "readwrite"),
            _ => ("global", "readwrite"),
        };
        Self {
            addrmode: addrmode.into(),
            addrspace: addrspace.into(),
            access_type: access_type.into(),
            opaque,
            ..Self::new("arg_bypointer", Some(argument))
        }
    }

    fn holding(content: PayloadContent, info: &KernelInfo) -> Self {
        match content {
            PayloadContent::Value { argument, source_offset } => {
                let source_offset = (source_offset != 0).then_some(source_offset);
                Self { source_offset, ..Self::new("arg_byvalue", Some(argument)) }
            }
            PayloadContent::BufferAddress { argument } => {
                Self::pointer(argument, "stateless", info)
            }
            PayloadContent::BufferOffset { argument } => Self::new("buffer_offset", Some(argument)),
            PayloadContent::BufferSize { argument } => Self::new("buffer_size", Some(argument)),
            PayloadContent::LocalOffset { argument, alignment } => {
                Self { slm_alignment: Some(alignment), ..Self::pointer(argument, "slm", info) }
            }
            PayloadContent::Property { argument, property } => {
                Self::new(images::property_name(property), Some(argument))
            }
            implicit => Self::new(name_in(&IMPLICIT_FIELDS, implicit), None),
        }
    }
}

impl Signature {
    fn new(info: &KernelInfo) -> Self {
        let entry = |(index, argument): (usize, &ArgumentInfo)| ArgumentEntry {
            index,
            name: argument.name.clone(),
            address_qualifier: match argument.kind {
                ArgumentKind::Image(..) => name_in(&ADDRESS_QUALIFIERS, ArgumentKind::GlobalBuffer),
                ArgumentKind::Sampler => name_in(&ADDRESS_QUALIFIERS, ArgumentKind::Value),
                kind => name_in(&ADDRESS_QUALIFIERS, kind),
            }
            .into(),
            access_qualifier: match argument.kind {
                ArgumentKind::Image(_, access) => images::access_names(access)[0].into(),
                _ => NONE.into(),
            },
            type_name: format!("{};{}", argument.type_name, argument.bytes),
            type_qualifiers: match &argument.qualifiers[..] {
                [] => NONE.into(),
                words => words.join(" "),
            },
        };
        Self {
            name: info.name.clone(),
            args_info: info.arguments.iter().enumerate().map(entry).collect(),
        }
    }
}

fn name_in<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).expect("the table names every such value").0
}

impl KernelInfo {
    /// The `.ze_info` of a binary that has only this kernel.
    ///
    /// # Errors
    /// If it has what that cannot say.
    pub fn to_ze_info(&self) -> Result<String, ZebinError> {
        write(&[self])
    }

    /// The inverse of [`Self::to_ze_info`].
    ///
    /// # Errors
    /// If the text is malformed, or is not of one kernel that can be launched.
    pub fn from_ze_info(isa: Isa, yaml: &str) -> Result<Self, ZebinError> {
        match <[_; 1]>::try_from(read(isa, yaml.as_bytes())?) {
            Ok([kernel]) => kernel.map_err(|kernel| ZebinError::Unsupported(kernel.needs)),
            Err(all) => Err(ZebinError::Metadata(format!("it has {} kernels, not one", all.len()))),
        }
    }
}
