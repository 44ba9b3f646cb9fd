#include "probes/profile/unwind.h"

#include <dwarf.h>

/* DWARF's numbers. A return address on AArch64 may be signed in its top bits. */
#ifdef __aarch64__
enum { FP = 29, RETURN = 30, SP = 31, CALL_BYTES = 0 };
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#else
enum { FP = 6, SP = 7, RETURN = 16, CALL_BYTES = 8 };
#define ADDRESS_MASK UINT64_MAX
#endif

typedef struct {
    const Sample *sample;
    Registers registers;
    uint64_t frame_address;
} Step;

static bool load(const Sample *sample, uint64_t address, uint64_t *word)
{
    uint64_t at = address - sample->registers.sp;
    if (at > sample->stack_size || sample->stack_size - at < sizeof *word)
        return false;
    memcpy(word, sample->stack + at, sizeof *word);
    return true;
}

static bool from_register(const Step *step, uint64_t number, uint64_t offset, uint64_t *value)
{
    *value = (number == SP ? step->registers.sp : step->registers.fp) + offset;
    return number == SP || number == FP;
}

/* Only what compilers write for ordinary functions. */
static bool evaluate(const Step *step, const Dwarf_Op *ops, size_t count, uint64_t *value)
{
    bool ok = count;
    *value = 0;
    for (const Dwarf_Op *op = ops; ok && op < ops + count; op++)
        if (op->atom == DW_OP_call_frame_cfa)
            *value = step->frame_address;
        else if (op->atom == DW_OP_plus_uconst)
            *value += op->number;
        else if (op->atom == DW_OP_deref)
            ok = load(step->sample, *value, value);
        else if (op->atom == DW_OP_bregx)
            ok = from_register(step, op->number, op->number2, value);
        else
            ok = from_register(step, op->atom - DW_OP_breg0, op->number, value);
    return ok;
}

static bool restore(const Step *step, Dwarf_Frame *frame, int number, uint64_t *value)
{
    Dwarf_Op space[3], *ops;
    size_t count;
    uint64_t address;
    return dwarf_frame_register(frame, number, space, &ops, &count) == 0 && evaluate(step, ops, count, &address) &&
           load(step->sample, address, value);
}

static bool step_by_table(Step *step, Dwarf_Frame *frame, Registers *caller)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !evaluate(step, ops, count, &caller->sp))
        return false;
    step->frame_address = caller->sp;
    restore(step, frame, FP, &caller->fp);
    restore(step, frame, RETURN, &caller->pc);
    return true;
}

/* A stub of the dynamic linker's has pushed nothing yet. */
static bool step_from_stub(const Step *step, Registers *caller)
{
    caller->sp += CALL_BYTES;
    return !CALL_BYTES || load(step->sample, step->registers.sp, &caller->pc);
}

/* The vDSO and most code made at run time keep a frame pointer. */
static bool step_by_pointer(const Step *step, Registers *caller)
{
    uint64_t fp = step->registers.fp;
    caller->sp = fp + 2 * sizeof fp;
    return fp >= step->registers.sp && load(step->sample, fp, &caller->fp) &&
           load(step->sample, fp + sizeof fp, &caller->pc);
}

bool unwind_step(const Binary *binary, uint64_t address, const Sample *sample, Registers *registers)
{
    Step step = {sample, *registers, 0};
    Registers caller = {.pc = registers->lr, .sp = registers->sp, .fp = registers->fp};
    bool is_first = registers->pc == sample->registers.pc && registers->sp == sample->registers.sp;
    Dwarf_Frame *frame = NULL;
    bool ok;
    if (binary && binary->unwinding && dwarf_cfi_addrframe(binary->unwinding, address, &frame) == 0) {
        ok = step_by_table(&step, frame, &caller);
        caller.sp = ok ? caller.sp : registers->sp;
        ok = ok || (is_first && step_from_stub(&step, &caller));
    } else
        ok = step_by_pointer(&step, &caller);
    free(frame);
    caller.pc &= ADDRESS_MASK;
    *registers = caller;
    return ok && caller.pc;
}
