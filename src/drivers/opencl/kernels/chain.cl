// A chain of element-wise steps over strided operands of any type. With one step, it is every copy and every cast.
//
// The steps are data, so one program serves all chains; every item takes the same branches, and memory sets the pace.
// An item computes four elements of the innermost axis.

#if INTEGERS
#include "integer_steps.cl"
#else
#include "float_steps.cl"
#endif

INLINE Number LoadElement(global const void* memory, int dtype, int at) {
  switch (dtype) {
#if !INTEGERS
    case kDTypeFloat32: return ((global const float*)memory)[at];
    case kDTypeFloat16: return vload_half(at, (global const half*)memory);
#endif
    case kDTypeInt8: return ((global const char*)memory)[at];
    case kDTypeInt16: return ((global const short*)memory)[at];
    case kDTypeUint16: return ((global const ushort*)memory)[at];
    case kDTypeInt32: return ((global const int*)memory)[at];
    case kDTypeUint32: return ((global const uint*)memory)[at];
    case kDTypeInt64: return ((global const long*)memory)[at];
    default: return ((global const uchar*)memory)[at];
  }
}

INLINE void StoreElement(global void* memory, int dtype, int at, Number x) {
  switch (dtype) {
#if !INTEGERS
    case kDTypeFloat32: ((global float*)memory)[at] = x; break;
    case kDTypeFloat16: vstore_half(x, at, (global half*)memory); break;
#endif
    case kDTypeInt8: ((global char*)memory)[at] = NARROW(char, x); break;
    case kDTypeUint8: ((global uchar*)memory)[at] = NARROW(uchar, x); break;
    case kDTypeInt16: ((global short*)memory)[at] = NARROW(short, x); break;
    case kDTypeUint16: ((global ushort*)memory)[at] = NARROW(ushort, x); break;
    case kDTypeInt32: ((global int*)memory)[at] = NARROW(int, x); break;
    case kDTypeUint32: ((global uint*)memory)[at] = NARROW(uint, x); break;
    case kDTypeInt64: ((global long*)memory)[at] = NARROW(long, x); break;
    default: ((global uchar*)memory)[at] = x != 0;
  }
}

INLINE int OffsetOf(const struct Strided* layout, const int place[kMostAxes]) {
  int offset = layout->offset;
  UNROLLED (axis, kMostAxes) offset += place[axis] * layout->strides[axis];
  return offset;
}

/// Lanes past `count` repeat the last element, so they cannot fault where it does not.
INLINE Numbers LoadOperand(global const void* memory, const struct Strided* layout, const int place[kMostAxes],
                           int count) {
  const int at = OffsetOf(layout, place);
#if !INTEGERS
  if (layout->aligned && count >= 4) {
    return layout->dtype == kDTypeFloat32 ? *(global const float4*)((global const float*)memory + at)
                                          : vloada_half4(0, (global const half*)memory + at);
  }
#endif
  Number lanes[4];
  UNROLLED (i, 4) lanes[i] = LoadElement(memory, layout->dtype, at + min(i, count - 1) * layout->strides[0]);
  return (Numbers)(lanes[0], lanes[1], lanes[2], lanes[3]);
}

INLINE void StoreResult(global void* memory, const struct ChainArguments* p, const int place[kMostAxes], int count,
                        Numbers x) {
  const int at = OffsetOf(&p->y, place);
#if !INTEGERS
  if (p->saturate) x = Saturated(x);
  if (p->y.dtype != kDTypeFloat32 && p->y.dtype != kDTypeFloat16 && p->y.dtype != kDTypeBool) x = select(x, 0, x != x);
  if (p->y.aligned && count >= 4) {
    if (p->y.dtype == kDTypeFloat32) {
      *(global float4*)((global float*)memory + at) = x;
    } else {
      vstorea_half4(x, 0, (global half*)memory + at);
    }
    return;
  }
#endif
  for (int i = 0; i < min(count, 4); ++i, x = x.yzwx) StoreElement(memory, p->y.dtype, at + i * p->y.strides[0], x.x);
}

INLINE Mask Relate(int relation, Numbers a, Numbers b) {
  if (relation == kRelationEqual) return a == b;
  if (relation == kRelationNotEqual) return a != b;
  return relation == kRelationLess ? a < b : a <= b;
}

kernel void chain(const struct ChainArguments p, global const void* a, global const void* b, global const void* c,
                  global const void* d, global void* y, global int* fault) {
  int rest = get_global_id(0);
  if (rest >= p.items) return;
  int place[kMostAxes];
  UNROLLED (axis, kMostAxes) {
    place[axis] = axis < p.rank ? rest : 0;
    if (axis + 1 >= p.rank) continue;
    const int length = axis == 0 ? (p.lengths[0] + 3) / 4 : p.lengths[axis];
    place[axis] = rest % length;
    rest /= length;
  }
  place[0] *= 4;
  const int count = p.lengths[0] - place[0];

  Numbers value = 0;
  Mask condition = 0;
  for (int i = 0; i < p.step_count; ++i) {
    const struct ChainStep step = p.steps[i];
    if (step.kind == kStepFunction) {
      value = ApplyFunction(step.operation, step.alpha, step.beta, p.y.dtype, value);
      continue;
    }
    global const void* memory = step.operand == 0 ? a : step.operand == 1 ? b : step.operand == 2 ? c : d;
    const Numbers operand = LoadOperand(memory, &p.operands[step.operand], place, count);
    if (step.kind == kStepLoad) {
      value = operand;
    } else if (step.kind == kStepCondition) {
      condition = operand != 0;
    } else if (step.kind == kStepSelect) {
      value = select(operand, value, condition);
    } else if (step.kind == kStepCompare) {
      value = select((Numbers)0, (Numbers)1, Relate(step.operation, value, operand));
    } else if (DividesByZero(step.operation, step.reversed ? value : operand)) {
      atomic_min(fault, p.fault);
    } else {
      value = ApplyBinary(step.operation, step.reversed ? operand : value, step.reversed ? value : operand);
    }
  }
  StoreResult(y, &p, place, count, value);
}
