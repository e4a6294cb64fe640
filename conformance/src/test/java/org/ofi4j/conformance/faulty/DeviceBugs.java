package org.ofi4j.conformance.faulty;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.ofi4j.Access;
import org.ofi4j.Adapter;
import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** Bugs in the list of adapters, and in device memory. Host memory works under each. */
final class DeviceBugs {
    private DeviceBugs() {}

    private static boolean usesDeviceMemory(Request request) {
        return request != null && request.segments > 0 && isOnDevice((FaultyRegion) request.regions[0]);
    }

    private static boolean isOnDevice(FaultyRegion region) {
        return region.memory().kind() == Memory.Kind.DEVICE;
    }

    @Bug(rule = "ADAPTER-1", symptom = "names of the adapters")
    static final class ListsAnAdapterTwice extends Fault {
        @Override
        List<Adapter> adapters(List<Adapter> real) {
            return List.of(real.get(0), real.get(0));
        }
    }

    @Bug(rule = "ADAPTER-2", symptom = "PCI addresses")
    static final class PutsAllAdaptersInOneSlot extends Fault {
        @Override
        List<Adapter> adapters(List<Adapter> real) {
            return real.stream()
                    .map(each -> new Adapter(each.name(), Optional.of("0000:00:06.0"), each.numaNode()))
                    .toList();
        }
    }

    @Bug(rule = "ADAPTER-3", symptom = "unlisted adapter")
    static final class FallsBackToTheFirstAdapter extends Fault {
        @Override
        boolean opens(String name, List<String> listed) {
            return true;
        }
    }

    @Bug(rule = "HMEM-1", symptom = "expected byte")
    static final class RoundsADmabufsOffset extends Fault {
        @Override
        Memory attach(ProviderDomain real, DeviceMemory memory) {
            DeviceMemory.Dmabuf dmabuf = (DeviceMemory.Dmabuf) memory;
            return real.attach(DeviceMemory.dmabuf(dmabuf.descriptor(), dmabuf.offset() & -4096, dmabuf.size()));
        }
    }

    @Bug(rule = "HMEM-2", symptom = "refused with EOPNOTSUPP")
    static class TakesItForHostMemory extends Fault {
        @Override
        Memory attach(ProviderDomain real, DeviceMemory memory) {
            return Memory.allocate(memory.size());
        }
    }

    @Bug(rule = "HMEM-3", fabric = "efa-direct", symptom = "expected byte")
    static final class ReceivesPastTheFirstByte extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.kind == OperationKind.RECEIVE && usesDeviceMemory(request)) {
                request.offsets[0]++;
                request.length = --request.lengths[0];
            }
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "HMEM-4", symptom = "the processor would have to copy")
    static final class LetsTheProcessorCopyIt extends TakesItForHostMemory {}

    /** It keeps only the number of a descriptor, and uses that again at each registration. */
    @Bug(rule = "HMEM-5", symptom = "behind the closed descriptor")
    static final class TrustsADescriptorsNumber extends Fault {
        private DeviceMemory latest;

        @Override
        Memory attach(ProviderDomain real, DeviceMemory memory) {
            latest = memory;
            return real.attach(memory);
        }

        @Override
        ProviderRegion register(ProviderDomain real, Memory memory, Set<Access> rights) {
            boolean onDevice = memory.kind() == Memory.Kind.DEVICE;
            return real.register(onDevice ? real.attach(latest).slice(0, memory.size()) : memory, rights);
        }
    }

    @Bug(rule = "HMEM-6", symptom = "refused with EINVAL")
    static final class ChecksOnlyTheFirstByte extends Fault {
        @Override
        Memory attach(ProviderDomain real, DeviceMemory memory) {
            return real.attach(
                    memory instanceof DeviceMemory.AtAddress at ? DeviceMemory.cuda(0, at.address(), 1) : memory);
        }
    }

    @Bug(rule = "HMEM-7", symptom = "expected byte")
    static final class RoundsAnAddress extends Fault {
        @Override
        Memory attach(ProviderDomain real, DeviceMemory memory) {
            DeviceMemory.AtAddress at = (DeviceMemory.AtAddress) memory;
            return real.attach(DeviceMemory.cuda(at.device(), at.address() & -4096, at.size()));
        }
    }

    /** As libfabric did before 2.5. */
    @Bug(rule = "HMEM-8", symptom = "expected EINVAL/7")
    static final class LetsPeersWriteAllDeviceMemory extends Fault {
        @Override
        ProviderRegion register(ProviderDomain real, Memory memory, Set<Access> rights) {
            return real.register(memory, memory.kind() == Memory.Kind.DEVICE ? EnumSet.allOf(Access.class) : rights);
        }
    }

    @Bug(rule = "HMEM-9", symptom = "expected ENOTCONN")
    static class HidesFailuresOnDeviceMemory extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (usesDeviceMemory(request)) {
                entry.error = ErrorCode.SUCCESS;
            }
            sink.accept(entry);
        }
    }

    @Bug(rule = "HMEM-10", fabric = "efa-direct", symptom = "regions closed while the devices were held")
    static final class ReportsAnAbortAsASuccess extends HidesFailuresOnDeviceMemory {}

    @Bug(rule = "HMEM-11", fabric = "efa-direct", symptom = "expected byte")
    static final class NeverDeregistersDeviceMemory extends Fault {
        @Override
        boolean closeRegion(FaultyRegion region) {
            return isOnDevice(region) || region.real().tryClose();
        }
    }
}
