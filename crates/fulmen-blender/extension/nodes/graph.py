"""Builds node trees from code, and lays them out so that an artist can read and edit them.

The other modules of this package describe each node group by a function that takes a `Graph`, which they call `g`.
Nearly every method adds one node and gives its output socket, so calls compose as expressions do. Wherever an input is
given, it may be a socket to link, or a plain value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree

# The custom property that holds a group's original name. By it the group is found after the artist renames it, and is
# never taken for one of the artist's own.
_NAME_PROPERTY = "fulmen_group"
# The custom property that holds the revision that built a group. Groups of the first revision lack it.
_REVISION_PROPERTY = "fulmen_revision"
# Raise this when the groups change. A file's older groups stay with the objects that use them, so it renders as it did.
REVISION = 3

# The layout of a tree, in the node editor's units. A node's height is estimated from its count of sockets.
COLUMN_SPACING = 220
_NODE_WIDTH = 170
_SOCKET_HEIGHT = 24
_HEADER_AND_GAP_HEIGHT = 130
_GROUP_INPUT_HEADER_AND_GAP_HEIGHT = 50

# A node's inputs by name, or by their index among those that are enabled. A list links several to one multi-input.
Inputs = dict[Any, Any]


@dataclass(frozen=True)
class Output:
    """An output of a node group."""

    # The end of the socket's type name, such as "Float" for `NodeSocketFloat`.
    socket_type: str
    socket: NodeSocket


class Graph:
    """A node tree under construction."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def node(self, node_type: str, inputs: Inputs | None = None, **properties: Any) -> Node:
        """Adds a node. Its `properties` are set first, since they decide which inputs are enabled."""
        node = self.tree.nodes.new(node_type)
        for name, value in properties.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        for name_or_index, value in (inputs or {}).items():
            if isinstance(name_or_index, int):
                socket = sockets[name_or_index]
            else:
                socket = next(socket for socket in sockets if socket.name == name_or_index)
            self._feed(socket, value)
        return node

    def _feed(self, socket: NodeSocket, value: Any) -> None:
        if isinstance(value, list):
            for part in value:
                self._feed(socket, part)
        elif isinstance(value, NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def add(self, node_type: str, inputs: Inputs | None = None, out: str = "", **properties: Any) -> NodeSocket:
        """Adds a node, and gives its output named `out`, or else its first."""
        outputs = self.node(node_type, inputs, **properties).outputs
        return next(socket for socket in outputs if socket.enabled and out in ("", socket.name))

    # Arithmetic. Conditions are numbers too: 0 is false, so a product means "and", and a sum or a maximum means "or".

    def math(self, operation: str, *operands: Any, **properties: Any) -> NodeSocket:
        """A Math node. More than two operands are taken from the left: `(a - b) - c`."""
        result = self.add("ShaderNodeMath", dict(enumerate(operands[:2])), operation=operation, **properties)
        for operand in operands[2:]:
            result = self.add("ShaderNodeMath", {0: result, 1: operand}, operation=operation, **properties)
        return result

    def sum(self, *terms: Any) -> NodeSocket:
        return self.math("ADD", *terms)

    def subtract(self, *operands: Any, **properties: Any) -> NodeSocket:
        return self.math("SUBTRACT", *operands, **properties)

    def multiply(self, *factors: Any, **properties: Any) -> NodeSocket:
        return self.math("MULTIPLY", *factors, **properties)

    def divide(self, dividend: Any, divisor: Any) -> NodeSocket:
        """Dividing by 0 gives 0."""
        return self.math("DIVIDE", dividend, divisor)

    def power(self, base: Any, exponent: Any) -> NodeSocket:
        return self.math("POWER", base, exponent)

    def minimum(self, *operands: Any) -> NodeSocket:
        return self.math("MINIMUM", *operands)

    def maximum(self, *operands: Any) -> NodeSocket:
        return self.math("MAXIMUM", *operands)

    def clamp(self, value: Any, low: Any, high: Any) -> NodeSocket:
        return self.minimum(self.maximum(value, low), high)

    def is_less(self, value: Any, limit: Any) -> NodeSocket:
        return self.math("LESS_THAN", value, limit)

    def is_greater(self, value: Any, limit: Any) -> NodeSocket:
        return self.math("GREATER_THAN", value, limit)

    def multiply_add(self, value: Any, factor: Any, term: Any, **properties: Any) -> NodeSocket:
        """`value * factor + term`."""
        return self.add("ShaderNodeMath", {0: value, 1: factor, 2: term}, operation="MULTIPLY_ADD", **properties)

    def vector(self, operation: str, *operands: Any) -> NodeSocket:
        """A Vector Math node."""
        return self.add("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)

    def rotate(self, vector: NodeSocket, euler: NodeSocket, **properties: Any) -> NodeSocket:
        inputs = {"Vector": vector, "Rotation": euler}
        return self.add("ShaderNodeVectorRotate", inputs, rotation_type="EULER_XYZ", **properties)

    def split(self, vector: NodeSocket) -> list[NodeSocket]:
        """The X, Y and Z of a vector."""
        return list(self.node("ShaderNodeSeparateXYZ", {0: vector}).outputs)

    def component(self, vector: NodeSocket, axis: str) -> NodeSocket:
        """The "X", "Y" or "Z" of a vector."""
        return self.add("ShaderNodeSeparateXYZ", {0: vector}, axis)

    def combine(self, x: Any, y: Any, z: Any) -> NodeSocket:
        return self.add("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})

    # Geometry Nodes.

    def position(self) -> NodeSocket:
        return self.add("GeometryNodeInputPosition")

    def index(self) -> NodeSocket:
        return self.add("GeometryNodeInputIndex")

    def named(self, name: str, data_type: str = "FLOAT") -> NodeSocket:
        """Reads a named attribute."""
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=data_type)

    def named_vector(self, name: str) -> NodeSocket:
        return self.named(name, "FLOAT_VECTOR")

    def store(
        self,
        geometry: NodeSocket,
        name: str,
        value: Any,
        data_type: str = "FLOAT",
        where: Any = True,
        **properties: Any,
    ) -> NodeSocket:
        """Stores a named attribute, on the elements for which `where` is true."""
        inputs = {"Geometry": geometry, "Selection": where, "Name": name, "Value": value}
        return self.add("GeometryNodeStoreNamedAttribute", inputs, data_type=data_type, **properties)

    def store_vector(self, geometry: NodeSocket, name: str, value: Any, where: Any = True) -> NodeSocket:
        return self.store(geometry, name, value, "FLOAT_VECTOR", where)

    def move_to(self, geometry: NodeSocket, position: NodeSocket) -> NodeSocket:
        return self.add("GeometryNodeSetPosition", {"Geometry": geometry, "Position": position})

    def move_by(self, geometry: NodeSocket, offset: Any) -> NodeSocket:
        return self.add("GeometryNodeSetPosition", {"Geometry": geometry, "Offset": offset})

    def switch(
        self, condition: NodeSocket, if_false: Any = None, if_true: Any = None, input_type: str = "GEOMETRY"
    ) -> NodeSocket:
        """Chooses between two values. One that is left out is empty geometry, or zero."""
        inputs = {"Switch": condition, "False": if_false, "True": if_true}
        given = {name: value for name, value in inputs.items() if value is not None}
        return self.add("GeometryNodeSwitch", given, input_type=input_type)

    def keep(self, geometry: NodeSocket, selection: NodeSocket, domain: str = "POINT") -> NodeSocket:
        """The elements for which `selection` is above 0."""
        return self.add("GeometryNodeSeparateGeometry", {"Geometry": geometry, "Selection": selection}, domain=domain)

    def join(self, *parts: NodeSocket) -> NodeSocket:
        return self.add("GeometryNodeJoinGeometry", {0: list(parts)})

    def sample(self, geometry: NodeSocket, value: NodeSocket, index: NodeSocket, data_type: str) -> NodeSocket:
        """A field's value on the point of another geometry that has this index."""
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, data_type=data_type)

    def statistic(self, geometry: NodeSocket, value: NodeSocket, out: str, data_type: str = "FLOAT") -> NodeSocket:
        """The "Min", "Max" or "Mean" of a field over all points."""
        inputs = {"Geometry": geometry, "Attribute": value}
        return self.add("GeometryNodeAttributeStatistic", inputs, out, data_type=data_type)

    # The group's own interface, and other groups.

    def use(self, find_group: Callable[[], NodeTree], inputs: Inputs, **properties: Any) -> NodeSocket:
        """Adds another group as a node, and gives its first output."""
        node_type = self.tree.bl_idname.replace("Tree", "Group")
        return self.add(node_type, inputs, node_tree=find_group(), **properties)

    def declare(self, name: str, socket_type: str, description: str = "", **properties: Any) -> None:
        """Adds an input to the group. `socket_type` is the end of a type's name, such as "Float"."""
        socket = self.tree.interface.new_socket(name, description=description, socket_type=f"NodeSocket{socket_type}")
        for property_name, value in properties.items():
            setattr(socket, property_name, value)

    def input(self, name: str) -> NodeSocket:
        """An input of the group. Each use gets a Group Input node of its own, which keeps the links short."""
        node = self.node("NodeGroupInput")
        for socket in node.outputs:
            socket.hide = socket.name != name
        return node.outputs[name]

    def inputs(self, *names: str) -> dict[str, NodeSocket]:
        """Inputs of the group, to pass on to another group under the same names."""
        return {name: self.input(name) for name in names}

    def finish(self, name: str, socket_type: str, result: NodeSocket) -> None:
        """Gives the group its one output, and lays it out."""
        self.finish_all({name: Output(socket_type, result)})

    def finish_all(self, outputs: dict[str, Output]) -> None:
        """Gives the group its outputs, and lays it out."""
        for name, output in outputs.items():
            self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{output.socket_type}")
        self.lay_out(self.node("NodeGroupOutput", {name: output.socket for name, output in outputs.items()}))

    def lay_out(self, last: Node) -> None:
        """Puts each node one column left of the leftmost node that uses it, and as level with that as there is room."""
        feeders = self._feeders()
        columns = [[last]]
        while feeding := [feeder for node in columns[-1] for feeder in feeders[node]]:
            columns.append(list(dict.fromkeys(feeding)))
        # A node that is in several columns goes in the last of them, which is the leftmost.
        column_of = {node: number for number, column in enumerate(columns) for node in column}
        wanted_tops = {last: 0.0}
        for number, column in enumerate(columns):
            free_below = 0.0
            for node in column:
                if column_of[node] != number:
                    continue
                top = min(free_below, wanted_tops[node])
                node.location = (-COLUMN_SPACING * number, top)
                node.width = _NODE_WIDTH
                node.select = False
                free_below = top - _height_with_gap(node)
                wanted_tops |= dict.fromkeys(feeders[node], top)

    def _feeders(self) -> dict[Node, list[Node]]:
        """The nodes that are linked into each node, in the order of its inputs."""
        feeders: dict[Node, list[Node]] = {node: [] for node in self.tree.nodes}
        for link in sorted(self.tree.links, key=lambda link: list(link.to_node.inputs).index(link.to_socket)):
            feeders[link.to_node].append(link.from_node)
        return feeders


def _height_with_gap(node: Node) -> int:
    shown_sockets = sum(socket.enabled and not socket.hide for socket in (*node.inputs, *node.outputs))
    rest = _GROUP_INPUT_HEADER_AND_GAP_HEIGHT if node.type == "GROUP_INPUT" else _HEADER_AND_GAP_HEIGHT
    return _SOCKET_HEIGHT * shown_sockets + rest


def revision_of(tree: NodeTree) -> int:
    """The revision of one of our groups. Release 0.1.0 made revision 1, and release 0.2.0 made revision 2."""
    return tree.get(_REVISION_PROPERTY, 1)


def is_current(tree: NodeTree) -> bool:
    """Whether one of our groups is of today's revision."""
    return revision_of(tree) >= REVISION


def name_of(tree: NodeTree | None) -> str | None:
    """Which of our groups a tree is, whatever its revision or its present name. None for any other tree."""
    return tree.get(_NAME_PROPERTY) if tree else None


def group(name: str, tree_type: str) -> Callable[[Callable[[Graph], None]], Callable[[], NodeTree]]:
    """Decorates a function that builds a node group. `tree_type` is "Geometry", "Shader" or "Compositor".

    The decorated function takes no argument. It gives the file's group of that name, with any edits that the artist
    has made, and builds the group only if there is none. The builder's docstring becomes the group's tooltip.
    """

    def decorate(build: Callable[[Graph], None]) -> Callable[[], NodeTree]:
        def find_or_build() -> NodeTree:
            for tree in bpy.data.node_groups:
                if name_of(tree) == name and not tree.library and is_current(tree):
                    return tree
            tree = bpy.data.node_groups.new(name, f"{tree_type}NodeTree")
            build(Graph(tree))
            tree[_NAME_PROPERTY] = name
            tree[_REVISION_PROPERTY] = REVISION
            tree.description = build.__doc__
            return tree

        return find_or_build

    return decorate
