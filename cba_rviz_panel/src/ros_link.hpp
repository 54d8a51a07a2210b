// Joins the widget to a session's teacher node. RViz spins the node on its UI thread, so nothing here waits.
#pragma once

#include <QDeadlineTimer>
#include <QObject>
#include <QTimer>
#include <functional>
#include <map>
#include <memory>
#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/string.hpp>
#include <string>
#include <vector>

#include "session.hpp"

namespace cba_rviz_panel {

class TeacherWidget;

class RosLink : public QObject {
public:
  RosLink(rclcpp::Node::SharedPtr node, const std::string & session_namespace, TeacherWidget & widget);

private:
  template<typename Message>
  void subscribe(const std::string & topic, std::function<void(const Message &)> read);
  template<typename Service>
  typename rclcpp::Client<Service>::SharedPtr client(const std::string & name);
  template<typename Service>
  void call(
    const Command & command, const std::string & name, const typename Service::Request & request,
    std::function<void(const typename Service::Response &)> done);
  template<typename Service>
  void input(const Command & command, typename Service::Request request);
  void send(const Command & command);

  rclcpp::Node::SharedPtr node_;
  std::string prefix_;
  TeacherWidget & widget_;
  Session session_;
  QDeadlineTimer silence_;
  QTimer watchdog_;
  std::vector<rclcpp::SubscriptionBase::SharedPtr> subscriptions_;
  std::map<std::string, rclcpp::ClientBase::SharedPtr> clients_;
  rclcpp::Publisher<std_msgs::msg::String>::SharedPtr selection_;
};

}  // namespace cba_rviz_panel
