//! Every socket call of the probe path: batches, kernel timestamps and reply addresses.
#![allow(unsafe_code)]

use std::io;
use std::mem::{size_of, zeroed};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::ptr;

use nix::sys::socket::{TimestampingFlag, setsockopt, sockopt};

use super::Datagram;
use crate::model::Failure;
use crate::skew::{Nanos, WallTime};

/// Holds a looped-back frame with its link, tunnel, IP and UDP headers. Longer packets are cut to
/// this length, which is still too long to be a probe.
const DATA_LEN: usize = 256;
/// Room for a timestamp, a destination and an error record, aligned as control messages must be.
type Control = [u64; 24];

/// Lets a witness queue a whole fleet's bursts. The kernel caps it at `net.core.rmem_max`.
const RESPONDER_BUFFER: usize = 2 << 20;

/// The address to bind for a random port from which `peer` can be reached.
pub fn any_address_like(peer: SocketAddr) -> SocketAddr {
    match peer {
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}

impl From<&io::Error> for Failure {
    fn from(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::ConnectionRefused => Self::Refused,
            io::ErrorKind::TimedOut => Self::Timeout,
            _ => Self::Network,
        }
    }
}

#[derive(Debug)]
pub struct Socket(UdpSocket);

/// What [`Socket::receive`] reads.
#[derive(Clone, Copy, Debug)]
pub enum Queue {
    /// Packets, waiting for the first.
    Wait,
    /// Packets that are already there.
    Ready,
    /// Our own packets, looped back with their times of departure. They are recognised by content:
    /// the kernel's running ids lose count when a firewall refuses a send.
    Sent,
}

impl Socket {
    /// A socket for one peer. Being connected, it has a random port of its own, takes no packets
    /// from elsewhere, and learns of refusals.
    pub fn connect(peer: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(any_address_like(peer))?;
        socket.connect(peer)?;
        socket.set_nonblocking(true)?;
        Ok(Self::stamped(socket))
    }

    pub fn listen(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        setsockopt(&socket, sockopt::RcvBuf, &RESPONDER_BUFFER)?;
        match socket.local_addr()?.ip() {
            ip if !ip.is_unspecified() => {}
            IpAddr::V4(_) => setsockopt(&socket, sockopt::Ipv4PacketInfo, &true)?,
            IpAddr::V6(_) => setsockopt(&socket, sockopt::Ipv6RecvPacketInfo, &true)?,
        }
        Ok(Self::stamped(socket))
    }

    fn stamped(socket: UdpSocket) -> Self {
        let flags = TimestampingFlag::SOF_TIMESTAMPING_SOFTWARE
            | TimestampingFlag::SOF_TIMESTAMPING_RX_SOFTWARE
            | TimestampingFlag::SOF_TIMESTAMPING_TX_SOFTWARE;
        // Some sandboxes refuse this and others ignore it, so support is judged by the results.
        let _ = setsockopt(&socket, sockopt::Timestamping, &flags);
        Self(socket)
    }

    pub fn send(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.send(bytes).map(drop)
    }

    /// Refills `inbox`. An empty queue leaves it empty and is no error.
    pub fn receive(&self, queue: Queue, inbox: &mut Inbox) -> io::Result<()> {
        let flags = match queue {
            Queue::Wait => libc::MSG_WAITFORONE,
            Queue::Ready => libc::MSG_DONTWAIT,
            Queue::Sent => libc::MSG_DONTWAIT | libc::MSG_ERRQUEUE,
        };
        let Inbox {
            slots,
            headers,
            filled,
        } = inbox;
        for (slot, header) in slots.iter_mut().zip(headers.iter_mut()).take(*filled) {
            slot.attach(header, DATA_LEN, size_of::<Control>());
        }
        *filled = 0;
        let (fd, count) = (self.0.as_raw_fd(), headers.len() as _);
        // SAFETY: each header points into the slot at its index, with lengths that fit. The slots
        // are on the heap, never move, and are borrowed mutably for the call.
        let result =
            unsafe { libc::recvmmsg(fd, headers.as_mut_ptr(), count, flags as _, ptr::null_mut()) };
        match usize::try_from(result).map_err(|_| io::Error::last_os_error()) {
            Ok(count) => *filled = count,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                ) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Sends and empties `outbox`. Returns how many replies could not be sent.
    pub fn send_replies(&self, outbox: &mut Outbox) -> u64 {
        let Inbox {
            headers, filled, ..
        } = &mut outbox.0;
        let mut rest = &mut headers[..std::mem::take(filled)];
        let mut failed = 0;
        while !rest.is_empty() {
            let (fd, count) = (self.0.as_raw_fd(), rest.len() as _);
            // SAFETY: `Outbox::push` pointed each of these headers into the slot at its index.
            let sent =
                unsafe { libc::sendmmsg(fd, rest.as_mut_ptr(), count, libc::MSG_DONTWAIT as _) };
            failed += u64::from(sent < 1);
            rest = &mut rest[sent.max(1) as usize..];
        }
        failed
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The buffers of one packet.
struct Slot {
    data: [u8; DATA_LEN],
    /// Also holds the shorter `sockaddr_in`.
    address: libc::sockaddr_in6,
    control: Control,
    vector: libc::iovec,
}

impl Slot {
    fn attach(&mut self, header: &mut libc::mmsghdr, data_len: usize, control_len: usize) {
        self.vector.iov_base = self.data.as_mut_ptr().cast();
        self.vector.iov_len = data_len;
        let header = &mut header.msg_hdr;
        header.msg_name = (&raw mut self.address).cast();
        header.msg_namelen = size_of::<libc::sockaddr_in6>() as _;
        header.msg_iov = &raw mut self.vector;
        header.msg_iovlen = 1;
        header.msg_control = self.control.as_mut_ptr().cast();
        header.msg_controllen = control_len as _;
    }

    /// Writes the only control message and returns its length.
    fn set_control<T>(&mut self, level: libc::c_int, kind: libc::c_int, value: T) -> usize {
        const { assert!(size_of::<libc::cmsghdr>() + size_of::<T>() <= size_of::<Control>()) };
        let message = self.control.as_mut_ptr().cast::<libc::cmsghdr>();
        // SAFETY: the buffer is aligned for the header, and holds it and the value.
        unsafe {
            (*message).cmsg_level = level;
            (*message).cmsg_type = kind;
            (*message).cmsg_len = libc::CMSG_LEN(size_of::<T>() as _) as _;
            libc::CMSG_DATA(message).cast::<T>().write_unaligned(value);
            libc::CMSG_SPACE(size_of::<T>() as _) as usize
        }
    }
}

/// Reusable room for a batch of received packets.
pub struct Inbox {
    slots: Box<[Slot]>,
    headers: Box<[libc::mmsghdr]>,
    filled: usize,
}

impl Inbox {
    pub fn new(capacity: usize) -> Self {
        // SAFETY: both types are plain C data, for which all zeroes is a valid value.
        let empty = |_| unsafe { (zeroed::<Slot>(), zeroed::<libc::mmsghdr>()) };
        let (slots, headers): (Vec<_>, Vec<_>) = (0..capacity).map(empty).unzip();
        let (mut slots, mut headers) = (slots.into_boxed_slice(), headers.into_boxed_slice());
        for (slot, header) in slots.iter_mut().zip(&mut headers) {
            slot.attach(header, DATA_LEN, size_of::<Control>());
        }
        Self {
            slots,
            headers,
            filled: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    /// A full inbox may have left packets in the queue.
    pub fn is_full(&self) -> bool {
        self.filled == self.slots.len()
    }

    /// The packets that have a kernel timestamp, each with it.
    pub fn stamped(&self) -> impl Iterator<Item = (&[u8], WallTime)> {
        self.iter()
            .filter_map(|packet| Some((packet.bytes(), packet.stamp()?)))
    }

    pub fn iter(&self) -> impl Iterator<Item = Received<'_>> {
        let all = self.slots.iter().zip(&self.headers);
        all.take(self.filled)
            .map(|(slot, header)| Received { slot, header })
    }
}

#[derive(Clone, Copy)]
pub struct Received<'a> {
    slot: &'a Slot,
    header: &'a libc::mmsghdr,
}

impl<'a> Received<'a> {
    pub fn bytes(&self) -> &'a [u8] {
        &self.slot.data[..DATA_LEN.min(self.header.msg_len as usize)]
    }

    pub fn sender(&self) -> IpAddr {
        let address = &self.slot.address;
        if i32::from(address.sin6_family) == libc::AF_INET {
            // `sin_addr` lies where `sockaddr_in6` has its flow label.
            address.sin6_flowinfo.to_ne_bytes().into()
        } else {
            address.sin6_addr.s6_addr.into()
        }
    }

    /// The kernel's time of arrival or, from [`Queue::Sent`], of departure.
    pub fn stamp(&self) -> Option<WallTime> {
        // SAFETY: this message starts with the software stamp, and any bits are a valid `timespec`.
        let time: libc::timespec =
            unsafe { self.control(libc::SOL_SOCKET, libc::SCM_TIMESTAMPING) }?;
        let time = Nanos::from_secs(time.tv_sec) + Nanos(time.tv_nsec);
        (time != Nanos::ZERO).then_some(WallTime(time))
    }

    /// # Safety
    /// Any bits must be a valid `T`.
    unsafe fn control<T>(&self, level: libc::c_int, kind: libc::c_int) -> Option<T> {
        let header = &self.header.msg_hdr;
        // SAFETY: the kernel filled this header's control buffer with well-formed messages, the
        // macros stay inside it, and the length check keeps the read inside one message.
        unsafe {
            let mut next = libc::CMSG_FIRSTHDR(header);
            while let Some(message) = next.as_ref() {
                let fits = message.cmsg_len >= libc::CMSG_LEN(size_of::<T>() as _) as _;
                if (message.cmsg_level, message.cmsg_type) == (level, kind) && fits {
                    return Some(libc::CMSG_DATA(next).cast::<T>().read_unaligned());
                }
                next = libc::CMSG_NXTHDR(header, next);
            }
        }
        None
    }
}

/// Reusable room for the replies to one batch.
pub struct Outbox(Inbox);

impl Outbox {
    pub fn new(capacity: usize) -> Self {
        Self(Inbox::new(capacity))
    }

    /// Queues a reply from the address that was probed: a connected client would drop any other.
    pub fn push(&mut self, request: Received<'_>, reply: &Datagram) {
        let Inbox {
            slots,
            headers,
            filled,
        } = &mut self.0;
        let slot = &mut slots[*filled];
        slot.data[..reply.len()].copy_from_slice(reply);
        slot.address = request.slot.address;

        // SAFETY: any bits are valid for these two C structures.
        let (v4, v6) = unsafe {
            (
                request.control::<libc::in_pktinfo>(libc::IPPROTO_IP, libc::IP_PKTINFO),
                request.control::<libc::in6_pktinfo>(libc::IPPROTO_IPV6, libc::IPV6_PKTINFO),
            )
        };
        // Routing chooses the interface, except for addresses that only mean something on one.
        let control_len = if let Some(mut info) = v4 {
            info.ipi_ifindex = 0;
            slot.set_control(libc::IPPROTO_IP, libc::IP_PKTINFO, info)
        } else if let Some(mut info) = v6 {
            if !Ipv6Addr::from(info.ipi6_addr.s6_addr).is_unicast_link_local() {
                info.ipi6_ifindex = 0;
            }
            slot.set_control(libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, info)
        } else {
            0
        };
        slot.attach(&mut headers[*filled], reply.len(), control_len);
        *filled += 1;
    }
}
