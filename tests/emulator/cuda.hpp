// Enough of CUDA to run a kernel's own source on the CPU, with a fiber for each thread.
//
// A warp runs alone until all its lanes reach a barrier, and warps and lanes take their turns first
// to last or last to first. A missing barrier thus lets some thread read too early or too late.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
// Barriers are known by their lines, so that a test can take one out.
#define __syncthreads() emulator::barrier(__LINE__)

using std::max;
using std::min;

struct {
    unsigned x;
} threadIdx, blockIdx, blockDim, gridDim;

constexpr int SHARED_FLOATS = 48 * 256;
float shared[SHARED_FLOATS + 1024];

namespace emulator {

enum Result { OK, WRONG_ARGUMENTS, DIVERGENT, SHARED_OVERRUN, BAD_LAUNCH };
enum Stop { SHUFFLE = -1, DONE = -2 };  // or the line of a barrier

struct Fiber {
    jmp_buf resume;
    int stop;
    float offered, settled;
    char stack[1 << 16];
};

Fiber fibers[1024];
jmp_buf scheduler;
std::function<void()> body;
int skipped;

inline void yield(int stop) {
    fibers[threadIdx.x].stop = stop;
    if (!_setjmp(fibers[threadIdx.x].resume)) _longjmp(scheduler, 1);
}

inline void barrier(int line) {
    if (line != skipped) yield(line);
}

inline void enter() {
    yield(0);
    body();
    yield(DONE);
}

// setcontext gives a fiber its stack. After that, jumps switch without a system call.
__attribute__((noinline)) void create(unsigned thread) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = fibers[thread].stack, .ss_size = sizeof fibers[thread].stack};
    makecontext(&context, enter, 0);
    threadIdx.x = thread;
    if (!_setjmp(scheduler)) setcontext(&context);
}

__attribute__((noinline)) void resume(unsigned thread) {
    threadIdx.x = thread;
    if (!_setjmp(scheduler)) _longjmp(fibers[thread].resume, 1);
}

inline bool agree(unsigned first, unsigned count) {
    return std::all_of(fibers + first, fibers + first + count,
                       [&](const Fiber& fiber) { return fiber.stop == fibers[first].stop; });
}

inline Result run_block(bool backwards) {
    const unsigned warps = blockDim.x / 32;
    for (unsigned thread = 0; thread < blockDim.x; ++thread) create(thread);
    do {
        for (unsigned turn = 0; turn < warps; ++turn) {
            const unsigned first = 32 * (backwards ? warps - 1 - turn : turn);
            do {
                for (unsigned lane = 0; lane < 32; ++lane) resume(first + (backwards ? 31 - lane : lane));
                if (!agree(first, 32)) return DIVERGENT;
                for (unsigned i = first; i < first + 32; ++i) fibers[i].settled = fibers[i].offered;
            } while (fibers[first].stop == SHUFFLE);
        }
        if (!agree(0, blockDim.x)) return DIVERGENT;
    } while (fibers[0].stop != DONE);
    return OK;
}

template <class... Parameters, size_t... I>
bool attach(void (*kernel)(Parameters...), void** values, const int* sizes, std::index_sequence<I...>) {
    body = [=] { kernel(*static_cast<Parameters*>(values[I])...); };
    return ((sizes[I] == sizeof(Parameters)) && ...);
}

template <class... Parameters>
int launch(void (*kernel)(Parameters...), void** values, const int* sizes, int count, int blocks,
           int threads, int shared_bytes, int backwards, int skip) {
    if (count != sizeof...(Parameters) || !attach(kernel, values, sizes, std::index_sequence_for<Parameters...>{}))
        return WRONG_ARGUMENTS;
    if (blocks < 1 || threads < 32 || threads > 1024 || threads % 32 || shared_bytes > 4 * SHARED_FLOATS)
        return BAD_LAUNCH;
    gridDim.x = blocks, blockDim.x = threads, skipped = skip;
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        std::fill(std::begin(shared), std::end(shared), NAN);
        if (Result result = run_block(backwards)) return result;
        if (!std::all_of(shared + shared_bytes / 4, std::end(shared), [](float x) { return std::isnan(x); }))
            return SHARED_OVERRUN;
    }
    return OK;
}

}  // namespace emulator

inline float __shfl_xor_sync(unsigned, float value, int gap) {
    emulator::fibers[threadIdx.x].offered = value;
    emulator::yield(emulator::SHUFFLE);
    return emulator::fibers[threadIdx.x ^ gap].settled;
}

#define EXPORT(kernel)                                                                            \
    extern "C" int launch_##kernel(void** values, const int* sizes, int count, int blocks,       \
                                   int threads, int shared_bytes, int backwards, int skip) {      \
        return emulator::launch(kernel, values, sizes, count, blocks, threads, shared_bytes,      \
                                backwards, skip);                                                 \
    }
