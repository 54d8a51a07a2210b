// The RViz plugin: the widget, linked to the session in whose namespace RViz runs.
#include <QVBoxLayout>
#include <memory>
#include <pluginlib/class_list_macros.hpp>
#include <rviz_common/display_context.hpp>
#include <rviz_common/panel.hpp>
#include <rviz_common/ros_integration/ros_node_abstraction_iface.hpp>

#include "seat_link.hpp"
#include "teacher_widget.hpp"

namespace cba_rviz_panel {

class TeacherPanel : public rviz_common::Panel {
public:
  TeacherPanel() {
    auto * layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(widget_);
    setFocusProxy(widget_);
  }

  void onInitialize() override {
    const auto node = getDisplayContext()->getRosNodeAbstraction().lock()->get_raw_node();
    const QString own = node->get_namespace();
    link_ = std::make_unique<SeatLink>(own == "/" ? "/cba" : own, *widget_);
  }

private:
  TeacherWidget * widget_ = new TeacherWidget;
  std::unique_ptr<SeatLink> link_;
};

}  // namespace cba_rviz_panel

PLUGINLIB_EXPORT_CLASS(cba_rviz_panel::TeacherPanel, rviz_common::Panel)
