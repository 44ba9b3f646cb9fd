/* The three loops of ../add.c on a GPU. Checks the sums of each, and prints its time by device events. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

/* Three arrays of this length fit in a second-level cache, so that memory does not hide the loop's own cost. */
enum { LENGTH = 1 << 18, BLOCKS = 64, THREADS = 128, LAUNCHES = 200 };

struct Array {
    float *items;
    size_t length;
};

using Add = void (*)(Array sum, Array a, Array b);

__device__ static float *element(Array array, size_t i)
{
    if (i >= array.length)
        __trap();
    return &array.items[i];
}

__device__ __noinline__ static float2 zip(Array first, Array second, size_t i)
{
    return make_float2(*element(first, i), *element(second, i));
}

__global__ void add_unchecked(Array sum, Array a, Array b)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < sum.length; i += BLOCKS * THREADS)
        sum.items[i] = a.items[i] + b.items[i];
}

__global__ void add_checked(Array sum, Array a, Array b)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < sum.length; i += BLOCKS * THREADS)
        *element(sum, i) = *element(a, i) + *element(b, i);
}

__global__ void add_zipped(Array sum, Array a, Array b)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < sum.length; i += BLOCKS * THREADS) {
        float2 pair = zip(a, b, i);
        sum.items[i] = pair.x + pair.y;
    }
}

static void check(cudaError_t status, const char *failure = "CUDA failed")
{
    if (status != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", failure, cudaGetErrorString(status));
        exit(1);
    }
}

/* The array 0, step, 2 * step... on the device. */
static Array upload_ramp(float step)
{
    std::vector<float> values(LENGTH);
    for (size_t i = 0; i < LENGTH; i++)
        values[i] = step * i;
    Array array = {nullptr, LENGTH};
    check(cudaMalloc(&array.items, LENGTH * sizeof(float)));
    check(cudaMemcpy(array.items, values.data(), LENGTH * sizeof(float), cudaMemcpyHostToDevice));
    return array;
}

static bool is_ramp(Array array, float step)
{
    std::vector<float> values(LENGTH);
    check(cudaMemcpy(values.data(), array.items, LENGTH * sizeof(float), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < LENGTH; i++)
        if (values[i] != step * i)
            return false;
    return true;
}

static float median_launch_ms(Add add, Array sum, Array a, Array b)
{
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> times_ms(LAUNCHES);
    for (float &time_ms : times_ms) {
        check(cudaEventRecord(start));
        add<<<BLOCKS, THREADS>>>(sum, a, b);
        check(cudaGetLastError());
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time_ms, start, stop));
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    std::sort(times_ms.begin(), times_ms.end());
    return times_ms[LAUNCHES / 2];
}

static void report(const char *name, Add add)
{
    Array sum = upload_ramp(0), a = upload_ramp(1), b = upload_ramp(2);
    float time_ms = median_launch_ms(add, sum, a, b);
    if (!is_ramp(sum, 3)) {
        fprintf(stderr, "%s gives a wrong sum\n", name);
        exit(1);
    }
    printf("%s: %.6f ms\n", name, time_ms);
    for (Array array : {sum, a, b})
        check(cudaFree(array.items));
}

int main()
{
    int devices;
    check(cudaGetDeviceCount(&devices), "There is no GPU that CUDA can use");
    report("unchecked", add_unchecked);
    report("checked", add_checked);
    report("zipped", add_zipped);
}
