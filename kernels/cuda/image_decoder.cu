// Adam on an image decoder: one block per run, with the optimiser loop inside.
//
// Planes are stored channel by channel. Each convolution comes before its enlargement, with which
// it commutes, and so runs on a quarter of the pixels. Every stage ends in a barrier.

// A row of the plan that image_decoder.py builds. The last three are offsets into the workspace.
struct Level {
    int height, width, channels;
    int matrix;      // into the weights: the W that makes this level, then its gamma and beta
    int rectified;
    int statistics;  // the channels' means, then their inverse deviations
};

// One run's memory, shared for a small network and global for a large one.
struct Workspace {
    float *weights, *gradient;
    float *mixed;  // a convolution's output before its enlargement, or the gradient in that
    float *back;   // the gradient in a level's input
    float *base;
};

#define EACH(i, count) for (int i = threadIdx.x; i < (count); i += blockDim.x)
#define STAGE __device__ __forceinline__ void

// store(item, the sum of term(item, i) over i < length) for each item. The fewer the items, the
// more lanes of a warp share one.
template <class Term, class Store>
STAGE sum_each(int items, int length, Term term, Store store) {
    int team = 32;
    while (team > 1 && items * team > (int)blockDim.x) team /= 2;
    const int lane = threadIdx.x % team;
    for (int first = 0; first < items; first += blockDim.x / team) {
        const int item = first + threadIdx.x / team;
        float sum = 0;
        if (item < items)
            for (int i = lane; i < length; i += team) sum += term(item, i);
        for (int gap = team / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(0xffffffffu, sum, gap);
        if (item < items && lane == 0) store(item, sum);
    }
}

// Where a pixel of the enlarged side samples the small one; `ratio` is small over large.
__device__ __forceinline__ float source_of(int pixel, float ratio, int small) {
    return fminf(fmaxf((pixel + 0.5f) * ratio - 0.5f, 0.0f), small - 1.0f);
}

__device__ __forceinline__ float enlarged(const float* plane, Level small, Level large, int pixel) {
    const float y = source_of(pixel / large.width, (float)small.height / large.height, small.height);
    const float x = source_of(pixel % large.width, (float)small.width / large.width, small.width);
    const int row = (int)y, column = (int)x;
    const float* top = plane + row * small.width + column;
    const float* bottom = top + (row + 1 < small.height ? small.width : 0);
    const int right = column + 1 < small.width;
    const float above = top[0] + (x - column) * (top[right] - top[0]);
    const float below = bottom[0] + (x - column) * (bottom[right] - bottom[0]);
    return above + (y - row) * (below - above);
}

// The adjoint of `enlarged`, as a gather. A side at most doubles, so four pixels of it can matter.
__device__ __forceinline__ float gathered(const float* plane, Level small, Level large, int pixel) {
    const int row = pixel / small.width, column = pixel % small.width;
    const float down = (float)small.height / large.height, across = (float)small.width / large.width;
    const int top = max((int)floorf((row - 0.5f) / down + 0.5f), 0);
    const int left = max((int)floorf((column - 0.5f) / across + 0.5f), 0);
    float sum = 0;
    for (int y = top; y < min(top + 4, large.height); ++y) {
        float line = 0;
        for (int x = left; x < min(left + 4, large.width); ++x)
            line += fmaxf(1 - fabsf(source_of(x, across, small.width) - column), 0.0f) *
                    plane[y * large.width + x];
        sum += fmaxf(1 - fabsf(source_of(y, down, small.height) - row), 0.0f) * line;
    }
    return sum;
}

// A hidden level's batch norm.
struct Norm {
    int pixels, channels;
    int gain;  // offset of gamma in the weights; beta follows it
    float *rectified, *mean, *inverse;
    const float* weights;

    __device__ Norm(const Level* level, Workspace work)
        : pixels(level->height * level->width),
          channels(level->channels),
          gain(level->matrix + level[-1].channels * level->channels),
          rectified(work.base + level->rectified),
          mean(work.base + level->statistics),
          inverse(work.base + level->statistics + level->channels),
          weights(work.weights) {}
    __device__ float normal(int c, int p) const {
        return (rectified[c * pixels + p] - mean[c]) * inverse[c];
    }
    __device__ float output(int c, int p) const {
        return weights[gain + c] * normal(c, p) + weights[gain + channels + c];
    }
};

STAGE embed(const Level* plan, const float* latent, Workspace work) {
    const Norm norm(plan + 1, work);
    EACH(i, norm.channels * norm.pixels) {
        const int c = i / norm.pixels, p = i % norm.pixels;
        float sum = 0;
        for (int k = 0; k < plan->channels; ++k)
            sum += latent[k * norm.pixels + p] * work.weights[k * norm.channels + c];
        norm.rectified[i] = fmaxf(sum, 0.0f);
    }
    __syncthreads();
}

STAGE normalise_and_mix(const Level* level, Workspace work) {
    const Norm norm(level, work);
    sum_each(
        norm.channels, norm.pixels, [&](int c, int p) { return norm.rectified[c * norm.pixels + p]; },
        [&](int c, float sum) { norm.mean[c] = sum / norm.pixels; });
    __syncthreads();
    sum_each(
        norm.channels, norm.pixels,
        [&](int c, int p) {
            const float deviation = norm.rectified[c * norm.pixels + p] - norm.mean[c];
            return deviation * deviation;
        },
        [&](int c, float sum) { norm.inverse[c] = 1 / sqrtf(sum / norm.pixels + VARIANCE_FLOOR); });
    __syncthreads();
    const int outputs = level[1].channels;
    const float* matrix = work.weights + level[1].matrix;
    EACH(i, outputs * norm.pixels) {
        const int o = i / norm.pixels, p = i % norm.pixels;
        float sum = 0;
        for (int c = 0; c < norm.channels; ++c) sum += norm.output(c, p) * matrix[c * outputs + o];
        work.mixed[i] = sum;
    }
    __syncthreads();
}

STAGE enlarge_and_rectify(const Level* level, Workspace work) {
    const int before = level->height * level->width, after = level[1].height * level[1].width;
    EACH(i, level[1].channels * after) {
        const float value = enlarged(work.mixed + i / after * before, level[0], level[1], i % after);
        work.base[level[1].rectified + i] = fmaxf(value, 0.0f);
    }
    __syncthreads();
}

// Writes the image, leaves the loss's gradient in `back`, and each warp's part of the loss in `sums`.
STAGE compare(const Level* level, Workspace work, const float* target, float* image, float* sums) {
    const int before = level->height * level->width, after = level[1].height * level[1].width;
    const int colours = level[1].channels;
    float sum = 0;
    EACH(i, colours * after) {
        const int c = i % colours, p = i / colours;
        const float value = 1 / (1 + expf(-enlarged(work.mixed + c * before, level[0], level[1], p)));
        const float residual = value - target[i];
        image[i] = value;
        work.back[c * after + p] = 2 * residual * value * (1 - value) / (colours * after);
        sum += residual * residual / (colours * after);
    }
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(0xffffffffu, sum, gap);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
}

// From the gradient in the input of level[1] to that in the input of level[0].
STAGE pull_back(const Level* level, Workspace work) {
    const Norm norm(level, work);
    const int outputs = level[1].channels, after = level[1].height * level[1].width;
    EACH(i, outputs * norm.pixels)
        work.mixed[i] = gathered(work.back + i / norm.pixels * after, level[0], level[1], i % norm.pixels);
    __syncthreads();
    const float* matrix = work.weights + level[1].matrix;
    sum_each(
        norm.channels * outputs, norm.pixels,
        [&](int i, int p) { return norm.output(i / outputs, p) * work.mixed[i % outputs * norm.pixels + p]; },
        [&](int i, float sum) { work.gradient[level[1].matrix + i] = sum; });
    EACH(i, norm.channels * norm.pixels) {
        const int c = i / norm.pixels, p = i % norm.pixels;
        float sum = 0;
        for (int o = 0; o < outputs; ++o) sum += matrix[c * outputs + o] * work.mixed[o * norm.pixels + p];
        work.back[i] = sum;
    }
    __syncthreads();
    float* affine = work.gradient + norm.gain;  // the gradient in gamma, then in beta
    sum_each(
        2 * norm.channels, norm.pixels,
        [&](int i, int p) {
            const int c = i % norm.channels;
            return work.back[c * norm.pixels + p] * (i == c ? norm.normal(c, p) : 1.0f);
        },
        [&](int i, float sum) { affine[i] = sum; });
    __syncthreads();
    EACH(i, norm.channels * norm.pixels) {
        const int c = i / norm.pixels, p = i % norm.pixels;
        const float shift = (affine[norm.channels + c] + norm.normal(c, p) * affine[c]) / norm.pixels;
        const float slope = norm.rectified[i] > 0 ? work.weights[norm.gain + c] * norm.inverse[c] : 0.0f;
        work.back[i] = slope * (work.back[i] - shift);
    }
    __syncthreads();
}

STAGE pull_back_embedding(const Level* plan, const float* latent, Workspace work) {
    const int pixels = plan->height * plan->width, outputs = plan[1].channels;
    sum_each(
        plan->channels * outputs, pixels,
        [&](int i, int p) { return latent[i / outputs * pixels + p] * work.back[i % outputs * pixels + p]; },
        [&](int i, float sum) { work.gradient[i] = sum; });
    __syncthreads();
}

STAGE adam(Workspace work, float* moments, int count, float rate, int step) {
    const float mean_bias = -expm1f(step * LOG_MEAN_DECAY), square_bias = -expm1f(step * LOG_SQUARE_DECAY);
    EACH(i, count) {
        const float gradient = work.gradient[i];
        const float mean = moments[i] += MEAN_GAIN * (gradient - moments[i]);
        const float square = moments[count + i] += SQUARE_GAIN * (gradient * gradient - moments[count + i]);
        work.weights[i] -= rate * mean / mean_bias / (sqrtf(square / square_bias) + ROOT_FLOOR);
    }
    __syncthreads();
}

#define PARAMETERS                                                                                 \
    const Level *plan, const float *latent, float *weights, float *moments, const float *targets,  \
        const float *rates, float *images, float *losses, int levels, int count, int mixed,        \
        int back, int runs, int steps, int done
#define ARGUMENTS \
    plan, latent, weights, moments, targets, rates, images, losses, levels, count, mixed, back, runs, steps, done

// `memory` starts with a float for each warp, the weights and their gradient.
STAGE descend(float* memory, PARAMETERS) {
    const Workspace work = {memory + 32, memory + 32 + count, memory + mixed, memory + back, memory};
    const Level *last = plan + levels - 2, *picture = last + 1;
    const long long size = picture->height * picture->width * picture->channels;
    for (long long run = blockIdx.x; run < runs; run += gridDim.x) {
        EACH(i, count) work.weights[i] = weights[run * count + i];
        __syncthreads();
        for (int step = 0;; ++step) {
            embed(plan, latent, work);
            for (const Level* level = plan + 1; level <= last; ++level) {
                normalise_and_mix(level, work);
                if (level < last) enlarge_and_rectify(level, work);
            }
            compare(last, work, targets + run * size, images + run * size, memory);
            if (step == steps) break;
            if (threadIdx.x == 0) {
                float loss = 0;
                for (int warp = 0; warp < (int)blockDim.x / 32; ++warp) loss += memory[warp];
                losses[run * steps + step] = loss;
            }
            for (const Level* level = last; level > plan; --level) pull_back(level, work);
            pull_back_embedding(plan, latent, work);
            adam(work, moments + run * 2 * count, count, rates[step], done + step + 1);
        }
        EACH(i, count) weights[run * count + i] = work.weights[i];
    }
}

extern __shared__ float shared[];

extern "C" __global__ void descend_in_shared(PARAMETERS) { descend(shared, ARGUMENTS); }

extern "C" __global__ void descend_in_scratch(PARAMETERS, float* scratch, int stride) {
    descend(scratch + (long long)blockIdx.x * stride, ARGUMENTS);
}
