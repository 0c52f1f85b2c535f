#include "runners/llm/kernels.h"

#include "runners/gpu/cuda/halves.cuh"

#include <cfloat>

namespace
{

constexpr unsigned STEP = 8 * BDB_BLOCK;

__device__ eight load(const half_t *from)
{
    return load_eight<BDB_BF16>(from);
}

template <typename Value> __device__ void store(half_t *to, Value value_at)
{
    eight values;

#pragma unroll
    for (int i = 0; i < 8; i++)
        values.at[i] = value_at(i);
    store_eight<BDB_BF16>(to, values);
}

/* Where the token of row blockIdx.x is, in an array that is [batch][capacity]. */
__device__ size_t slot_of(const bdb_llm_pass &pass)
{
    return blockIdx.x / pass.span * pass.capacity + *pass.position + blockIdx.x % pass.span;
}

__global__ void scale(half_t *values, size_t count, float factor)
{
    for (size_t at = 8 * thread_index(); at < count; at += 8 * thread_count()) {
        eight x = load(values + at);

        store(values + at, [&](int i) { return factor * x.at[i]; });
    }
}

__global__ void embed(bdb_llm_pass pass, const half_t *table, size_t width, half_t *x)
{
    const half_t *row = table + pass.tokens[slot_of(pass)] * width;

    for (unsigned at = 8 * threadIdx.x; at < width; at += STEP)
        *reinterpret_cast<uint4 *>(x + blockIdx.x * width + at) =
            *reinterpret_cast<const uint4 *>(row + at);
}

__global__ void add_and_norm(half_t *x, const half_t *change, size_t width, half_t *normed)
{
    size_t first = blockIdx.x * width + 8 * threadIdx.x, end = (blockIdx.x + 1) * width;
    float squares = 0;

    for (size_t at = first; at < end; at += STEP) {
        eight own = load(x + at), more = change ? load(change + at) : eight{};

        store(x + at, [&](int i) {
            squares += (own.at[i] + more.at[i]) * (own.at[i] + more.at[i]);
            return own.at[i] + more.at[i];
        });
    }

    float factor =
        rsqrtf(reduce_block(squares, add_up{}) / static_cast<float>(width) + BDB_NORM_EPSILON);
    for (size_t at = first; at < end; at += STEP) {
        eight own = load(x + at);

        store(normed + at, [&](int i) { return factor * own.at[i]; });
    }
}

/* The angles are the same for every head, so they are worked out once. A thread takes eight pairs.
 */
__global__ void rope(bdb_llm_pass pass, bdb_llm_shape shape, const half_t *projected,
                     half_t *queries, half_t *keys, half_t *values)
{
    constexpr unsigned HALF = BDB_HEAD_SIZE / 2, PIECES = HALF / 8;
    __shared__ float sines[HALF], cosines[HALF];
    size_t slot = slot_of(pass), all_heads = shape.heads + 2 * shape.cache_heads;

    if (threadIdx.x < HALF)
        sincosf(static_cast<float>(slot % pass.capacity) *
                    powf(shape.rope_base, -static_cast<float>(threadIdx.x) / HALF),
                &sines[threadIdx.x], &cosines[threadIdx.x]);
    __syncthreads();
    for (size_t head = threadIdx.x / PIECES; head < all_heads; head += BDB_BLOCK / PIECES) {
        unsigned at = threadIdx.x % PIECES * 8;
        bool is_query = head < shape.heads, is_value = head >= shape.heads + shape.cache_heads;
        const half_t *from = projected + (blockIdx.x * all_heads + head) * BDB_HEAD_SIZE + at;
        size_t cached =
            slot * shape.cache_heads + head - shape.heads - (is_value ? shape.cache_heads : 0);
        half_t *to = (is_query ? queries + (blockIdx.x * shape.heads + head) * BDB_HEAD_SIZE
                               : (is_value ? values : keys) + cached * BDB_HEAD_SIZE) +
                     at;
        eight a = load(from), b = load(from + HALF);

        store(to, [&](int i) {
            return is_value ? a.at[i] : a.at[i] * cosines[at + i] - b.at[i] * sines[at + i];
        });
        store(to + HALF, [&](int i) {
            return is_value ? b.at[i] : b.at[i] * cosines[at + i] + a.at[i] * sines[at + i];
        });
    }
}

/* A block takes one head of one sequence. Each team of 16 lanes takes a share of the keys, several
 * at a time, with a running softmax; the teams' results are joined at the end. */
__global__ void __launch_bounds__(BDB_BLOCK)
    attend(bdb_llm_pass pass, bdb_llm_shape shape, const half_t *queries, const half_t *keys,
           const half_t *values, half_t *out)
{
    constexpr int LANES = BDB_HEAD_SIZE / 8, TEAMS = BDB_BLOCK / LANES, AT_ONCE = 4;
    __shared__ float parts[TEAMS][BDB_HEAD_SIZE];
    size_t stride = shape.cache_heads * BDB_HEAD_SIZE,
           own = (blockIdx.y * shape.heads + blockIdx.x) * BDB_HEAD_SIZE;
    int team = static_cast<int>(threadIdx.x) / LANES,
        at = static_cast<int>(threadIdx.x) % LANES * 8, last = *pass.position;
    size_t cached = blockIdx.y * pass.capacity * stride +
                    blockIdx.x * shape.cache_heads / shape.heads * BDB_HEAD_SIZE + at;
    eight query = load(queries + own + at), output = {};
    float most = -FLT_MAX, sum = 0;

    for (int first = 0; first <= last; first += AT_ONCE * TEAMS) {
        eight k[AT_ONCE], v[AT_ONCE];

#pragma unroll
        for (int n = 0; n < AT_ONCE; n++) {
            k[n] = load(keys + cached + min(first + n * TEAMS + team, last) * stride);
            v[n] = load(values + cached + min(first + n * TEAMS + team, last) * stride);
        }
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++) {
            float score = 0;

#pragma unroll
            for (int i = 0; i < 8; i++)
                score += query.at[i] * k[n].at[i];
            score = reduce_lanes<LANES>(score, add_up{}) * rsqrtf(BDB_HEAD_SIZE);
            score = first + n * TEAMS + team <= last ? score : -INFINITY;

            float now = fmaxf(most, score), shrink = __expf(most - now),
                  weight = __expf(score - now);
            most = now;
            sum = sum * shrink + weight;
#pragma unroll
            for (int i = 0; i < 8; i++)
                output.at[i] = output.at[i] * shrink + weight * v[n].at[i];
        }
    }

    float shrink = __expf(most - reduce_block(most, take_larger{}));
    float share = shrink * LANES / reduce_block(sum * shrink, add_up{});
#pragma unroll
    for (int i = 0; i < 8; i++)
        parts[team][at + i] = share * output.at[i];
    __syncthreads();
    if (threadIdx.x < BDB_HEAD_SIZE) {
        float total = 0;

        for (auto &part : parts)
            total += part[threadIdx.x];
        out[own + threadIdx.x] = static_cast<half_t>(pack<BDB_BF16>(total, 0));
    }
}

__global__ void gate(const half_t *both, size_t hidden, half_t *out)
{
    size_t at = 8 * (blockIdx.y * BDB_BLOCK + threadIdx.x);

    if (at >= hidden)
        return;

    eight gates = load(both + 2 * hidden * blockIdx.x + at),
          gated = load(both + 2 * hidden * blockIdx.x + hidden + at);
    store(out + hidden * blockIdx.x + at,
          [&](int i) { return __fdividef(gates.at[i], 1 + __expf(-gates.at[i])) * gated.at[i]; });
}

__global__ void move_on(int *position, int advance)
{
    *position += advance;
}

/* Of equal logits the last wins, and if none is a number, token 0. */
__global__ void choose(bdb_llm_pass pass, const half_t *logits, size_t vocabulary)
{
    float best = -INFINITY, token = 0;

#pragma unroll 8
    for (unsigned at = 8 * threadIdx.x; at < vocabulary; at += STEP) {
        eight x = load(logits + blockIdx.x * vocabulary + at);

#pragma unroll
        for (int i = 0; i < 8; i++) {
            token = x.at[i] >= best ? static_cast<float>(at + i) : token;
            best = fmaxf(best, x.at[i]);
        }
    }
    token = reduce_block(best == reduce_block(best, take_larger{}) ? token : 0, take_larger{});
    if (threadIdx.x == 0)
        pass.tokens[blockIdx.x * pass.capacity + *pass.position] = static_cast<int>(token);
}

unsigned rows_of(const bdb_llm_pass &pass)
{
    return static_cast<unsigned>(pass.batch * pass.span);
}

} // namespace

void bdb_llm_scale(bdb_gpu *gpu, uint16_t *values, size_t count, float factor)
{
    launch(gpu, "scaling the weights", scale, striding_blocks(gpu, count / 8), BDB_BLOCK, 0, values,
           count, factor);
}

void bdb_llm_embed(bdb_gpu *gpu, bdb_llm_pass pass, const uint16_t *table, size_t width,
                   uint16_t *x)
{
    launch(gpu, "the embedding", embed, rows_of(pass), BDB_BLOCK, 0, pass, table, width, x);
}

void bdb_llm_add_and_norm(bdb_gpu *gpu, uint16_t *x, const uint16_t *change, size_t rows,
                          size_t width, uint16_t *normed)
{
    launch(gpu, "the norm", add_and_norm, static_cast<unsigned>(rows), BDB_BLOCK, 0, x, change,
           width, normed);
}

void bdb_llm_rope(bdb_gpu *gpu, bdb_llm_pass pass, bdb_llm_shape shape, const uint16_t *projected,
                  uint16_t *queries, uint16_t *keys, uint16_t *values)
{
    launch(gpu, "rope", rope, rows_of(pass), BDB_BLOCK, 0, pass, shape, projected, queries, keys,
           values);
}

void bdb_llm_attend(bdb_gpu *gpu, bdb_llm_pass pass, bdb_llm_shape shape, const uint16_t *queries,
                    const uint16_t *keys, const uint16_t *values, uint16_t *out)
{
    launch(gpu, "attention", attend, { static_cast<unsigned>(shape.heads), rows_of(pass) },
           BDB_BLOCK, 0, pass, shape, queries, keys, values, out);
}

void bdb_llm_gate(bdb_gpu *gpu, const uint16_t *both, size_t rows, size_t hidden, uint16_t *out)
{
    launch(gpu, "the gate", gate, { static_cast<unsigned>(rows), blocks_for(hidden / 8) },
           BDB_BLOCK, 0, both, hidden, out);
}

void bdb_llm_choose(bdb_gpu *gpu, bdb_llm_pass pass, const uint16_t *logits, size_t vocabulary,
                    int advance)
{
    launch(gpu, "moving on", move_on, 1, 1, 0, pass.position, advance);
    launch(gpu, "choosing tokens", choose, static_cast<unsigned>(pass.batch), BDB_BLOCK, 0, pass,
           logits, vocabulary);
}
