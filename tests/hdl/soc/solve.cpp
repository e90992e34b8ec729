// The C driver on the Verilated machine `m`, over AXI-Lite. It prints each step's status.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include "Vm.h"
#include "foveate_driver.h"

using Image = std::vector<char>;

static Vm *m;
static long writes, refusals;

static void tick() {
    m->clk = 0, m->eval();
    m->clk = 1, m->eval();
}

static uint32_t read_word(void *, uint32_t offset) {
    m->s_axi_araddr = offset, m->s_axi_arvalid = 1;
    while (!m->s_axi_arready) tick();
    tick(), m->s_axi_arvalid = 0;
    while (!m->s_axi_rvalid) tick();
    uint32_t word = m->s_axi_rdata;
    refusals += m->s_axi_rresp != 0;
    tick();
    return word;
}

static void write_word(void *, uint32_t offset, uint32_t word) {
    m->s_axi_awaddr = offset, m->s_axi_wdata = word, m->s_axi_awvalid = m->s_axi_wvalid = 1;
    while (!m->s_axi_awready) tick();
    tick(), m->s_axi_awvalid = m->s_axi_wvalid = 0;
    while (!m->s_axi_bvalid) tick();
    writes++, refusals += m->s_axi_bresp != 0;
    tick();
}

static Image read_file(const char *name) {
    std::ifstream file(name, std::ios::binary);
    return Image(std::istreambuf_iterator<char>(file), {});
}

// The first file is the image, and any others are to be refused.
int main(int count, char **files) {
    m = new Vm;
    m->s_axi_wstrb = 15, m->s_axi_bready = m->s_axi_rready = 1;
    m->rst = 1, tick(), m->rst = 0;
    const foveate_bus bus = {read_word, write_word, nullptr};
    const Image image = read_file(files[1]);
    std::vector<int32_t> outputs(foveate_neurons(image.data(), image.size()));
    auto solve = [&](const Image &x, size_t room, uint64_t polls) {
        return foveate_solve(&bus, x.data(), x.size(), outputs.data(), room, polls);
    };
    printf("bad");
    for (int k = 2; k < count; k++) printf(" %d", solve(read_file(files[k]), outputs.size(), 1));
    printf("\nsmall %d\n", solve(image, outputs.size() - 1, 1));
    printf("writes %ld\n", writes);
    printf("hurried %d\n", solve(image, outputs.size(), 1));
    while (foveate_is_busy(&bus)) {}

    printf("solve %d\noutputs", solve(image, outputs.size(), 1000000));
    for (int32_t output : outputs) printf(" %d", output);

    foveate_load(&bus, image.data(), image.size());
    foveate_start(&bus);
    printf("\nbusy %d\n", foveate_load(&bus, image.data(), image.size()));
    while (!m->irq) tick();
    foveate_read(&bus, image.data(), image.size(), outputs.data(), outputs.size());
    printf("irq %d\nrefusals %ld\nagain", m->irq, refusals);
    for (int32_t output : outputs) printf(" %d", output);
    printf("\n");
}
