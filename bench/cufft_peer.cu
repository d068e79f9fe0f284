// The minimum image as one would make it with cuFFT: a kernel for the transfer function, the
// library's inverse transforms, and a kernel for the minimum. peers.py builds and calls it.
#include <algorithm>
#include <cstdint>
#include <cufft.h>
#include <vector>

struct Shape {
    int width, height, padded_width, padded_height, planes;
};

// Each thread reads its wave once for the whole batch. Phases are fractions of 2^32.
__global__ void propagate(const float2 *waves, const uint32_t *steps, const int2 *bands,
                          Shape shape, int first, int count, float2 *fields)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= shape.padded_width)
        return;
    const size_t index = size_t(y) * shape.padded_width + x;
    const size_t points = size_t(shape.padded_width) * shape.padded_height;
    const int kx = min(x, shape.padded_width - x), ky = min(y, shape.padded_height - y);
    const float2 wave = waves[index];
    const uint32_t step = steps[index];
    for (int i = 0; i < count; i++) {
        float sine = 0, cosine = 0;
        if (kx <= bands[first + i].x && ky <= bands[first + i].y)
            __sincosf(int32_t(step * (first + i)) * (6.2831853f / 4294967296.0f), &sine, &cosine);
        fields[i * points + index] = {wave.x * cosine - wave.y * sine,
                                      wave.x * sine + wave.y * cosine};
    }
}

__global__ void lower(const float2 *fields, Shape shape, int count, float *least)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= shape.width)
        return;
    float power = least[size_t(y) * shape.width + x];
    for (int i = 0; i < count; i++) {
        const float2 field = fields[(size_t(i) * shape.padded_height + y) * shape.padded_width + x];
        power = fminf(power, (field.x + 1) * (field.x + 1) + field.y * field.y);
    }
    least[size_t(y) * shape.width + x] = power;
}

template <class Work> static float median_ms(Work work)
{
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    std::vector<float> times(5);
    work();
    for (float &time : times) {
        cudaEventRecord(start);
        work();
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&time, start, stop);
    }
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

template <class Type> struct DeviceArray {
    Type *data = nullptr;
    explicit DeviceArray(size_t count, const void *host = nullptr)
    {
        if (cudaMalloc(&data, count * sizeof(Type)) == cudaSuccess && host)
            cudaMemcpy(data, host, count * sizeof(Type), cudaMemcpyHostToDevice);
    }
    ~DeviceArray()
    {
        cudaFree(data);
    }
};

// `batch` divides the planes. Gives the squared minimum, and the times of the whole and of the bare
// transforms, with the spectrum already on the device. Returns 0 on success.
extern "C" int minimum_image(const Shape *shape_in, const float2 *spectrum, const uint32_t *phases,
                             const int2 *limits, int batch, float *least_out, float *times_ms)
{
    const Shape shape = *shape_in;
    const size_t points = size_t(shape.padded_width) * shape.padded_height;
    const size_t pixels = size_t(shape.width) * shape.height;
    const DeviceArray<float2> waves(points, spectrum), fields(points * batch);
    const DeviceArray<uint32_t> steps(points, phases);
    const DeviceArray<int2> bands(shape.planes, limits);
    const DeviceArray<float> least(pixels);
    cufftHandle plan;
    int lengths[] = {shape.padded_height, shape.padded_width};
    if (cudaGetLastError() != cudaSuccess ||
        cufftPlanMany(&plan, 2, lengths, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, batch))
        return 1;

    int failed = 0;
    const auto transform = [&] {
        failed |= cufftExecC2C(plan, fields.data, fields.data, CUFFT_INVERSE);
    };
    times_ms[0] = median_ms([&] {
        cudaMemset(least.data, 0x7f, pixels * sizeof(float));
        for (int first = 0; first < shape.planes; first += batch) {
            propagate<<<dim3((shape.padded_width + 255) / 256, shape.padded_height), 256>>>(
                waves.data, steps.data, bands.data, shape, first, batch, fields.data);
            transform();
            lower<<<dim3((shape.width + 255) / 256, shape.height), 256>>>(fields.data, shape, batch,
                                                                          least.data);
        }
    });
    times_ms[1] = median_ms([&] {
        for (int first = 0; first < shape.planes; first += batch)
            transform();
    });
    cudaMemcpy(least_out, least.data, pixels * sizeof(float), cudaMemcpyDeviceToHost);
    cufftDestroy(plan);
    return failed || cudaGetLastError() != cudaSuccess;
}
