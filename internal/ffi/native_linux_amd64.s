// Two routines in the System V convention, which run on the thread's C stack.
// They have no Go frame, and save the registers that C expects to be kept.

#include "textflag.h"
#include "go_asm.h"

// MAKE_CALL calls the step at BX, with 48 bytes at SP for arguments 7 to 12.
// AX tells a variadic function that no vector register holds an argument.
#define MAKE_CALL \
	MOVUPS (step_args+48)(BX), X0 \
	MOVUPS (step_args+64)(BX), X1 \
	MOVUPS (step_args+80)(BX), X2 \
	MOVUPS X0, 0(SP)              \
	MOVUPS X1, 16(SP)             \
	MOVUPS X2, 32(SP)             \
	MOVQ   (step_args+0)(BX), DI  \
	MOVQ   (step_args+8)(BX), SI  \
	MOVQ   (step_args+16)(BX), DX \
	MOVQ   (step_args+24)(BX), CX \
	MOVQ   (step_args+32)(BX), R8 \
	MOVQ   (step_args+40)(BX), R9 \
	MOVQ   step_function(BX), R11 \
	XORL   AX, AX                 \
	CALL   R11

// READ_CLOCK is clock_gettime(CLOCK_MONOTONIC) into a field of the tape at R12.
#define READ_CLOCK(field) \
	MOVL $1, DI               \
	LEAQ field(R12), SI       \
	MOVQ tape_clock(R12), R11 \
	CALL R11

GLOBL ·callRoutine(SB), NOPTR|RODATA, $8
DATA ·callRoutine(SB)/8, $callStep<>(SB)

GLOBL ·replayRoutine(SB), NOPTR|RODATA, $8
DATA ·replayRoutine(SB)/8, $replayTape<>(SB)

// void callStep(step*) leaves the result in place of the first argument.
TEXT callStep<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $56
	MOVQ  BX, 48(SP)
	MOVQ  DI, BX
	MAKE_CALL
	MOVQ  AX, step_args(BX)
	MOVQ  48(SP), BX
	ADJSP $-56
	RET

// void replayTape(tape*)
TEXT replayTape<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $88
	MOVQ  BX, 48(SP)
	MOVQ  R12, 56(SP)
	MOVQ  R13, 64(SP)
	MOVQ  R14, 72(SP)
	MOVQ  DI, R12
	MOVQ  tape_first(R12), BX
	MOVQ  tape_last(R12), R13
	MOVQ  tape_marked(R12), R14
	READ_CLOCK(tape_start)

next:
	MOVL  step_mark(BX), AX
	MOVL  AX, (R14)
	MAKE_CALL
	TESTL AX, AX
	JNE   stop
	CMPQ  BX, R13
	JEQ   stop
	ADDQ  $step__size, BX
	JMP   next

stop:
	MOVL  AX, R13
	READ_CLOCK(tape_end)
	MOVL  R13, tape_status(R12)
	MOVQ  BX, tape_stopped(R12)
	MOVQ  48(SP), BX
	MOVQ  56(SP), R12
	MOVQ  64(SP), R13
	MOVQ  72(SP), R14
	ADJSP $-88
	RET
