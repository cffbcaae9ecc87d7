// Two routines in the AAPCS64 convention, which run on the thread's C stack.
// They have no Go frame, and save the registers that C expects to be kept.

#include "textflag.h"
#include "go_asm.h"

// MAKE_CALL calls the step at R19, with 32 bytes at RSP for arguments 9 to 12.
#define MAKE_CALL \
	LDP  (step_args+64)(R19), (R9, R10)  \
	LDP  (step_args+80)(R19), (R11, R12) \
	STP  (R9, R10), 0(RSP)               \
	STP  (R11, R12), 16(RSP)             \
	LDP  (step_args+0)(R19), (R0, R1)    \
	LDP  (step_args+16)(R19), (R2, R3)   \
	LDP  (step_args+32)(R19), (R4, R5)   \
	LDP  (step_args+48)(R19), (R6, R7)   \
	MOVD step_function(R19), R9          \
	CALL (R9)

// READ_CLOCK is clock_gettime(CLOCK_MONOTONIC) into a field of the tape at R20.
#define READ_CLOCK(field) \
	MOVD $1, R0              \
	ADD  $field, R20, R1     \
	MOVD tape_clock(R20), R9 \
	CALL (R9)

GLOBL ·callRoutine(SB), NOPTR|RODATA, $8
DATA ·callRoutine(SB)/8, $callStep<>(SB)

GLOBL ·replayRoutine(SB), NOPTR|RODATA, $8
DATA ·replayRoutine(SB)/8, $replayTape<>(SB)

// void callStep(step*) leaves the result in place of the first argument.
TEXT callStep<>(SB), NOSPLIT|NOFRAME, $0
	SUB  $48, RSP
	STP  (R19, R30), 32(RSP)
	MOVD R0, R19
	MAKE_CALL
	MOVD R0, step_args(R19)
	LDP  32(RSP), (R19, R30)
	ADD  $48, RSP
	RET

// void replayTape(tape*)
TEXT replayTape<>(SB), NOSPLIT|NOFRAME, $0
	SUB  $80, RSP
	STP  (R19, R20), 32(RSP)
	STP  (R21, R22), 48(RSP)
	MOVD R30, 64(RSP)
	MOVD R0, R20
	MOVD tape_first(R20), R19
	MOVD tape_last(R20), R21
	MOVD tape_marked(R20), R22
	READ_CLOCK(tape_start)

next:
	MOVWU step_mark(R19), R9
	MOVW  R9, (R22)
	MAKE_CALL
	CBNZW R0, stop
	CMP   R19, R21
	BEQ   stop
	ADD   $step__size, R19
	B     next

stop:
	MOVD R0, R21
	READ_CLOCK(tape_end)
	MOVW R21, tape_status(R20)
	MOVD R19, tape_stopped(R20)
	LDP  32(RSP), (R19, R20)
	LDP  48(RSP), (R21, R22)
	MOVD 64(RSP), R30
	ADD  $80, RSP
	RET
